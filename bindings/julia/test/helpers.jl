using Ferrule
using Ferrule: Device, Event, Kernel, Local, Stream, UserEvent
using Ferrule: fail, on, oncomplete, release!, stats, submit, wrap
using LinearAlgebra
using Statistics
using Test

const M = Float32[1 -2 3 4; 5 6 -7 8; 9 10 11 -12]
const V = Float32[0.5, -1.5, 2]
const K = Int32[7 -7 3 0; 1 2 -3 9; 4 4 100 -1]
const T3 = reshape(Float32.(mod.(1:24, 7) .- 3), 2, 3, 4)

"Whether a result has the type, size and values of Base's. Floats may differ by rounding."
function agrees(@nospecialize(got), @nospecialize(expected); exactly::Bool=false)
    got isa Tuple && return all(agrees(g, e; exactly) for (g, e) in zip(got, expected))
    if expected isa AbstractArray
        eltype(got) == eltype(expected) && size(got) == size(expected) || return false
        return all(i -> agrees(i[1], i[2]; exactly), zip(boxed(Array(got)), boxed(expected)))
    end
    typeof(got) == typeof(expected) || return false
    isequal(got, expected) && return true
    !exactly && got isa Union{AbstractFloat,Complex} || return false
    tolerance = 16 * Float64(eps(real(typeof(got))))
    return isapprox(ComplexF64(got), ComplexF64(expected); rtol=tolerance, atol=tolerance,
                    nans=true)
end

boxed(@nospecialize(x)) = vec(collect(Any, x))

"""
Tests that each expression gives the same for `FerruleArray`s as for the arrays named. An array
result must be on the device.
"""
function like_base(expressions::Expr; @nospecialize(arrays...))
    host, device = Module(), Module()
    foreach(scope -> Core.eval(scope, :(using LinearAlgebra, Statistics)), (host, device))
    for expression in Base.remove_linenums!(expressions).args
        for (name, array) in arrays
            Core.eval(host, :($name = $(copy(array))))
            Core.eval(device, :($name = $(FerruleArray(array))))
        end
        @testset "$expression" begin
            expected, got = Core.eval(host, expression), Core.eval(device, expression)
            @test agrees(got, expected)
            if expected isa AbstractArray && eltype(expected) <: Number
                @test Ferrule.device(got) === Device()
            end
        end
    end
end

function kernels_launched(f)
    before = stats().kernels_launched
    f()
    return stats().kernels_launched - before
end

"The status of the `FerruleError` that `f` throws."
function status_of(f)
    try
        f()
    catch error
        error isa FerruleError ? (return error.status) : rethrow()
    end
    return :ok
end

@noinline is_collected(object::WeakRef) = (GC.gc(); object.value === nothing)

# It sleeps between tries, or a condition that collects would leave other threads no time to run.
eventually(condition) = any(_ -> condition() || (sleep(0.1); false), 1:300)
