# Each function of numbers against Base's, on awkward values.

awkward(::Type{Bool}) = [false, true]
awkward(T::Type{<:Signed}) = T[0, 1, -1, 2, -7, 9, 100, typemax(T), typemin(T)]
awkward(T::Type{<:Unsigned}) = T[0, 1, 2, 7, 100, typemax(T)]
awkward(T::Type{<:AbstractFloat}) = T[0, -0.0, 1, -1, 0.1, 2.5, -7.25, 2.0^63, Inf, -Inf, NaN]
awkward(T::Type{<:Complex}) = T[1, 0.5 - 2im, -1.5 + 0.25im, 3im]

"""
Where `f` differs from Base's, over each combination of the operands' elements for which Base does
not throw. A type stands for its awkward values.
"""
function differences(@nospecialize(f), @nospecialize(operands...); exactly::Bool=true)
    hosts = Any[x isa Type ? awkward(x) : x for x in operands]
    arrays = Any[x isa Array ? FerruleArray(x) : x for x in hosts]
    arrays[end] isa FerruleArray && length(arrays) == 2 && (arrays[2] = reshape(arrays[2], 1, :))
    # This is `f.(arrays...)` less Base's part, which would be compiled for each combination.
    expression = Ferrule.Call(f, arrays)
    results = boxed(Array(Ferrule.broadcast_new(expression, Tuple(length(x) for x in hosts))))
    found = []
    for (result, arguments) in zip(results, Iterators.product(map(boxed, hosts)...))
        expected = try
            f(arguments...)
        catch error
            error isa Union{DomainError,DivideError} ? continue : rethrow()
        end
        agrees(result, expected; exactly) || push!(found, (; arguments, result, expected))
    end
    return found
end

@testset "$f of $T" for (functions, types, exactly) in (
    ((-, abs, abs2, sign, inv, sqrt, float, iszero, isnan, signbit, isodd, round, floor, ceil),
     (Bool, Int8, Float32), true),
    ((exp, log, log1p, sin, acos, tanh, exp2, angle), (Int32, Float32), false),
    ((-, abs, abs2, conj, real, imag, inv, exp, sqrt, angle), (ComplexF32,), false),
    ((~, !), (Bool,), true),
), f in functions, T in types
    @test differences(f, T; exactly) == []
end

@testset "$f of $operands" for (functions, cases, exactly) in (
    ((+, -, *, /, ==, <), ((Int8, UInt8), (Int64, Float32), (Float16, Float64)), true),
    ((*, /), ((Bool, Float32), (Bool, Bool), (Float32, 0.1), (Float32, 1 // 3)), true),
    ((+, *, /), ((ComplexF32, ComplexF32), (ComplexF32, 2.5)), false),
    ((mod, rem, div, fld, cld),
     ((Int8, Int8), (Int8, UInt8), (Float32, Float32), (Float64, 3)), true),
    ((^,), ((Int8, UInt8), (Float32, Float32), (ComplexF32, 5), (2, Float32)), false),
    ((^,), ((ℯ, Float32),), false),
    ((&, xor, <<, >>, >>>), ((Int8, Int8), (Int32, 40), (UInt64, -2)), true),
    ((==, <, >=), ((UInt64, Int64), (Float64, Int64), (Float32, 16777217), (Float32, 0.1)), true),
    ((isequal, isless, copysign, min, max), ((Float32, Float32), (Int8, Float32)), true),
    ((hypot, atan, complex), ((Float32, Float32),), false),
), f in functions, operands in cases
    @test differences(f, operands...; exactly) == []
end
