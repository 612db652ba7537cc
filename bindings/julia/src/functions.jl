# Functions that are recorded once, and their derivatives.

# The scope of the function that is being recorded, which owns the traces of its scalars.
const FUNCTION_RECORDER = ScopedValue{Union{Recorder,Nothing}}(nothing)

"A C function, and the Julia form of its results."
struct Recording
    handle::Handle{fr_function}
    is_number::Vector{Bool}
    is_tuple::Bool
end

@nospecialize

arrays_in(arguments::Tuple) = filter(x -> x isa OnDevice, arguments)

"Records `f` over placeholders like the arrays among `arguments`. The others are constants."
function Recording(f, arguments::Tuple)
    return record(arguments...) do r
        placeholder(x) = own(r, fr_placeholder(r, cshape(size(x)), dtype(eltype(x))))
        standins = map(x -> x isa OnDevice ? placeholder(x) : x, arguments)
        handles() = fr_array[raw(x.handle) for x in arrays_in(standins)]
        inputs = handles()
        result = with(() -> tracing(() -> f(standins...)), FUNCTION_RECORDER => r)
        handles() == inputs || unrecordable("it writes to an argument; return the new value")
        results = result isa Tuple ? result : (result,)
        all(x -> x isa Union{OnDevice,Number}, results) ||
            unrecordable("it gives a $(typeof(result)), and not arrays or numbers")
        outputs = fr_array[value(r, x) for x in results]
        handle = GC.@preserve standins create(fr_function_create, fr_function, inputs,
                                              length(inputs), outputs, length(outputs))
        Recording(handle, Bool[x isa Number for x in results], result isa Tuple)
    end::Recording
end

function replay(recording::Recording, arguments::Tuple)
    return record(arguments...) do r
        inputs = fr_array[value(r, x) for x in arrays_in(arguments)]
        outputs = Vector{fr_array}(undef, length(recording.is_number))
        check(fr_function_call, r, recording.handle, inputs, length(inputs), C_NULL, outputs,
              length(outputs))
        results = Tuple(is_number ? scalar(r, output) : own(r, output)
                        for (output, is_number) in zip(outputs, recording.is_number))
        recording.is_tuple ? results : only(results)
    end
end

@specialize

struct Compiled{F} <: Function
    f::F
    recordings::Base.Lockable{IdDict{Any,Recording},ReentrantLock}
end

const MOST_RECORDINGS = 64

"""
    compile(f) -> Function

A function like `f` that records it once for each combination of its arrays' sizes, types and
device, and afterwards only starts the kernels. Its other arguments must be `isbits` values or
symbols, and it is recorded anew for each of their values. Arrays that `f` captures are constants.

`f` returns an array, a number or a tuple of them. It may neither write to its arguments nor branch
on their elements.
"""
compile(f) = Compiled(f, Base.Lockable(IdDict{Any,Recording}()))

function signature(x)
    x isa OnDevice && return (eltype(x), size(x), device(x))
    isbits(x) || x isa Union{Symbol,Type} || throw(ArgumentError(
        "a compiled function takes FerruleArrays, isbits values and symbols, not a $(typeof(x))"))
    return x
end

function (compiled::Compiled)(arguments...)
    # Inside another recording, `f` may capture placeholders, which mean nothing afterwards.
    isnothing(FUNCTION_RECORDER[]) || return compiled.f(arguments...)
    (; recordings), key = compiled, map(signature, arguments)
    recording = @lock recordings get!(recordings[], key) do
        length(recordings[]) < MOST_RECORDINGS || empty!(recordings[])
        Recording(compiled.f, arguments)
    end
    return replay(recording, arguments)
end

"""
    gradient(f, arrays...) -> Tuple

The gradient of the real number `f(arrays...)` with respect to each array. `f` is recorded as by
[`compile`](@ref), at every call; compile a function that calls `gradient` to do that only once.
"""
function gradient(f, arrays::FerruleArray...)
    count, forward = length(arrays), Recording(f, arrays)
    backward = create(fr_grad, fr_function, forward.handle, collect(0:count-1))
    try
        return replay(Recording(backward, fill(false, count), true), arrays)
    finally
        foreach(finish, (forward.handle, backward))
    end
end
