"Means and variances of Ferrule's arrays."
module FerruleStatistics

using Ferrule: OnDevice, elements, finished, record, reduced_axes
using Ferrule.Raw: fr_mean, fr_var
using Statistics: Statistics

function statistic(op, f, x::AbstractArray, dims, options...)
    return record(x) do r
        terms = float(elements(r, f, x))
        finished(r, op(r, terms.array, options..., reduced_axes(x, dims), true), dims)
    end
end

Statistics.mean(x::OnDevice; dims=:) = statistic(fr_mean, identity, x, dims)
Statistics.mean(f, x::OnDevice; dims=:) = statistic(fr_mean, f, x, dims)

function Statistics.var(x::OnDevice; corrected::Bool=true, mean=nothing, dims=:)
    isnothing(mean) && return statistic(fr_var, identity, x, dims, corrected)
    count = prod(axis -> size(x, -axis), reduced_axes(x, dims); init=1)
    return sum(abs2, x .- mean; dims) / (count - corrected)
end
Statistics.std(x::OnDevice; options...) = sqrt.(Statistics.var(x; options...))

end
