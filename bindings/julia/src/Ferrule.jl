"""
Lazy arrays whose operations fuse into few kernels, on CUDA, OpenCL and the CPU.

Start with [`FerruleArray`](@ref). Loading the package opens no library and no device;
`libferrule.so.0` is sought on the loader's path at first use.
"""
module Ferrule

using Base.Broadcast: Broadcasted
using Base.ScopedValues: ScopedValue, with
using FileWatching: poll_fd
using LinearAlgebra
using Random: default_rng

export FerruleArray, FerruleVector, FerruleMatrix, FerruleError

public Device, Stream, device, devices, on, stats, set_memory_limit, reclaim
public Event, UserEvent, submit, oncomplete, fail, elapsed
public release!, wrap, explain, load, save, to_dlpack, from_dlpack
public Kernel, Local, compile, gradient, Raw

# The arithmetic happens in C, and this code mostly handles values of unknown type. Inferring and
# optimising it hard would only delay each first call.
Base.Experimental.@compiler_options optimize=1 max_methods=1

include("raw.jl")

# The C names have a prefix already, so they are used unqualified.
for name in names(Raw; all=true)
    startswith(string(name), r"fr_|FR_") && @eval using .Raw: $name
end

include("ffi.jl")
include("errors.jl")
include("handles.jl")
include("eltypes.jl")
include("devices.jl")
include("memory.jl")
include("port.jl")
include("events.jl")
include("array.jl")
include("recording.jl")
include("evaluation.jl")
include("traces.jl")
include("elementwise.jl")
include("transfer.jl")
include("indexing.jl")
include("wrappers.jl")
include("broadcast.jl")
include("reductions.jl")
include("shapes.jl")
include("sorting.jl")
include("linalg.jl")
include("kernels.jl")
include("functions.jl")
include("dlpack.jl")
include("files.jl")
include("precompile.jl")

end
