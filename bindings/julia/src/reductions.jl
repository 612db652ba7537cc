# Reductions and running totals. With `dims` they are recorded; a plain number has to be waited for.

const REDUCTIONS = IdDict{Function,Function}(
    (+) => fr_sum, Base.add_sum => fr_sum, (*) => fr_prod, Base.mul_prod => fr_prod,
    max => fr_max, min => fr_min, (&) => fr_all, (|) => fr_any,
)

struct NoInit end

@nospecialize

"The one element of a value: a number, or a trace while a function is being recorded."
function scalar(r::Recorder, array::fr_array)
    array, outer = fr_reshape(r, array, Int[]), FUNCTION_RECORDER[]
    return isnothing(outer) ? download(array)[] : trace(outer, fr_array_dup(outer, array))
end

finished(r::Recorder, array::fr_array, dims) = dims isa Colon ? scalar(r, array) : own(r, array)

function reduced_axes(x::AbstractArray, dims)
    dims isa Colon && return Int[caxis(dim) for dim in 1:ndims(x)]
    all(>=(1), dims) || throw(ArgumentError("region dimension(s) must be ≥ 1, got $dims"))
    return Int[caxis(dim) for dim in 1:ndims(x) if dim in dims]
end

"`f` of each element."
function elements(r::Recorder, f, x::AbstractArray)
    return trace(r, fr_broadcast_to(r, value(r, evaluate(r, Call(f, Any[x]))), cshape(size(x))))
end

Base.@nospecializeinfer function reduced(r::Recorder, f, op, x::AbstractArray, dims, init)
    terms, axes = elements(r, f, x), reduced_axes(x, dims)
    if !haskey(REDUCTIONS, op) || op in (&, |) && !isbool(terms)
        unrecordable("a reduction by `$op` over $(numtype(terms)) is not one of +, *, max and " *
                     "min, or & and | over Bool")
    end
    T = init isa NoInit ? result_type(op, terms, terms) : result_type(op, init, terms)
    if op in (max, min) && any(axis -> size(x, -axis) == 0, axes)
        init isa NoInit && throw(ArgumentError(
            "reducing over an empty collection is not allowed; consider supplying `init`"))
        shape = cshape(caxis(dim) in axes ? 1 : size(x, dim) for dim in 1:ndims(x))
        return fr_broadcast_to(r, value(r, init), shape)
    end
    total = cast(T, trace(r, REDUCTIONS[op](r, cast(r, T, terms), axes, true)))
    init isa NoInit && return total.array
    # With `dims`, Base accumulates in an array of `init`'s type.
    return (dims isa Colon ? op(init, total) : converted(numtype(init), op(init, total))).array
end

reduction(f, op, x::AbstractArray, dims, init=NoInit()) =
    record(r -> finished(r, reduced(r, f, op, x, dims, init), dims), x)

function predicate(f, x::AbstractArray)
    answers = f === identity ? x : mapped(f, x)
    eltype(answers) === Bool || throw(TypeError(:if, Bool, zero(eltype(answers))))
    return answers
end

function find_extreme(op, locate, f, x::AbstractArray, dims)
    terms, axes = f === identity ? x : mapped(f, x), reduced_axes(x, dims)
    extremes = reduction(identity, op, terms, dims)
    found = record(r -> download(locate(r, value(r, terms), axes, true)), x)
    # C counts positions over the reduced dimensions alone.
    within = CartesianIndices(ntuple(dim -> caxis(dim) in axes ? size(x, dim) : 1, ndims(x)))
    places = [keys(x)[max(start, within[found[start]+1])] for start in CartesianIndices(found)]
    return extremes, dims isa Colon ? only(places) : places
end

function running(scan, op, x::AbstractArray, dim::Integer)
    dim >= 1 || throw(ArgumentError("dims must be a positive integer"))
    return build(x) do r
        terms = trace(r, x)
        T = result_type(op, terms, terms)
        dim > ndims(x) ? cast(r, T, terms) :
        cast(r, T, trace(r, scan(r, terms.array, caxis(dim), false)))
    end
end

@specialize

# `sum`, `prod`, `maximum`, `minimum` and `reduce` come through here.
Base.mapreduce(f, op, x::OnDevice; dims=:, init=NoInit()) = reduction(f, op, x, dims, init)
Base.mapreduce(f, op, x::OnDevice, others::AbstractArray...; options...) =
    mapreduce(identity, op, mapped(f, x, others...); options...)

# And `sum!` and its like through here.
function Base.mapreducedim!(f, op, totals::FerruleArray, x::Viewed)
    dims = [dim for dim in 1:ndims(x) if size(totals, dim) == 1]
    isempty(x) && return totals
    partial = reshape(reduction(f, op, x, dims), size(totals))
    return totals .= op.(totals, partial)
end

Base.add_sum(a::RealTrace, b::RealTrace) = a + b
Base.mul_prod(a::RealTrace, b::RealTrace) = a * b

Base.any(x::OnDevice; dims=:) = reduction(identity, |, predicate(identity, x), dims)
Base.all(x::OnDevice; dims=:) = reduction(identity, &, predicate(identity, x), dims)
Base.any(f::Function, x::OnDevice; dims=:) = any(predicate(f, x); dims)
Base.all(f::Function, x::OnDevice; dims=:) = all(predicate(f, x); dims)
Base.count(x::OnDevice; dims=:, init=0) = count(identity, x; dims, init)
Base.count(f, x::OnDevice; dims=:, init=0) = reduction(identity, +, predicate(f, x), dims, init)

Base.extrema(x::OnDevice; dims=:) = extrema(identity, x; dims)
function Base.extrema(f, x::OnDevice; dims=:)
    least, greatest = minimum(f, x; dims), maximum(f, x; dims)
    return dims isa Colon ? (least, greatest) : tuple.(Array(least), Array(greatest))
end

Base.findmax(x::OnDevice; dims=:) = findmax(identity, x; dims)
Base.findmin(x::OnDevice; dims=:) = findmin(identity, x; dims)
Base.findmax(f, x::OnDevice; dims=:) = find_extreme(max, fr_argmax, f, x, dims)
Base.findmin(f, x::OnDevice; dims=:) = find_extreme(min, fr_argmin, f, x, dims)

only_dim(x::AbstractArray) = ndims(x) == 1 ? 1 : throw(UndefKeywordError(:dims))

Base.cumsum(x::OnDevice; dims::Integer=only_dim(x)) =
    running(fr_cumulative_sum, Base.add_sum, x, dims)
Base.cumprod(x::OnDevice; dims::Integer=only_dim(x)) =
    running(fr_cumulative_prod, Base.mul_prod, x, dims)

function Base.diff(x::FerruleArray; dims::Integer=only_dim(x))
    1 <= dims <= ndims(x) || throw(ArgumentError("dimension $dims out of range (1:$(ndims(x)))"))
    T = typeof(zero(eltype(x)) - zero(eltype(x)))
    return build(r -> fr_diff(r, fetch_as(r, T, x), 1, caxis(dims), C_NULL, C_NULL), x)
end

for (A, B) in ((FerruleArray, FerruleArray), (FerruleArray, Array), (Array, FerruleArray))
    @eval Base.:(==)(a::$A, b::$B) = size(a) == size(b) && all(a .== b)
    @eval Base.isequal(a::$A, b::$B) = isequal(Array(a), Array(b))
end
Base.hash(x::FerruleArray, seed::UInt) = hash(Array(x), seed)
