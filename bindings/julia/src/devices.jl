# Devices, streams, and the choice of where new work goes.

"""
    Device(name)
    Device()

The device `"cpu"`, `"cuda"`, `"cuda:N"`, `"opencl"` or `"opencl:N"`, which stays open for the rest
of the process. Without a name it is the current one: that of the innermost [`on`](@ref), or else
the one that `FERRULE_DEVICE` names, or the best GPU that works, or the CPU.

Its properties are `name`, `description`, `is_gpu`, `has_float64` and `memory`, in bytes.
"""
mutable struct Device
    const name::String
    const description::String
    const is_gpu::Bool
    const has_float64::Bool
    const memory::Int
    const handle::Handle{fr_device}
    @atomic limit::Int # On memory.
    @atomic live::Int  # The least memory in use since the last full collection.
end

"""
    Stream(device = Device())

A new queue of work, which may overlap that of other streams. Arrays cross streams freely.
Use it with [`on`](@ref); `wait(stream)` waits for all that has been started on it.
"""
struct Stream
    device::Device
    handle::Handle{fr_stream}
    scope::Handle{fr_scope} # Owns the handles of the stream's arrays.
end

"What names a place for new work."
const Place = Union{AbstractString,Device,Stream}

function Stream(device::Device, handle::Handle{fr_stream})
    scope = Handle(fr_scope_open(handle))
    check(fr_scope_status, scope)
    return Stream(device, handle, scope)
end

Stream(device::Device=Device()) = Stream(device, create(fr_stream_create, fr_stream, device.handle))
Stream(name::AbstractString) = Stream(Device(name))

Device(name::AbstractString) = stream(name).device
Device() = current_stream().device

Base.propertynames(::Device) = (:name, :description, :is_gpu, :has_float64, :memory)
Base.show(io::IO, device::Device) = print(io, "Ferrule.Device(", repr(device.name), ")")
Base.show(io::IO, stream::Stream) = print(io, "Ferrule.Stream(", repr(stream.device.name), ")")
Base.deepcopy_internal(device::Device, ::IdDict) = device

# Each open device's default stream, under every name that it was asked for by.
const DEFAULT_STREAMS = Base.Lockable(Dict{Union{String,Nothing},Stream}())
const CHOSEN_STREAM = ScopedValue{Union{Stream,Nothing}}(nothing)

stream(place::Stream) = place
stream(device::Device) = default_stream(device.name)
stream(name::AbstractString) = default_stream(String(name))
current_stream() = @something CHOSEN_STREAM[] default_stream(nothing)

function default_stream(name::Union{String,Nothing})
    return @lock DEFAULT_STREAMS get!(DEFAULT_STREAMS[], name) do
        without_safepoints(() -> open_default_stream(name))
    end
end

function open_default_stream(name::Union{String,Nothing})
    if isnothing(name)
        name = from_cstring(query(fr_device_get_info, fr_device_info, FR_DEFAULT_DEVICE).name)
    end
    handle = create(fr_device_open, fr_device, name)
    info = query(fr_device_get_info, fr_device_info, handle)
    name = from_cstring(info.name)
    haskey(DEFAULT_STREAMS[], name) && (finish(handle); return DEFAULT_STREAMS[][name])
    device = Device(name, from_cstring(info.description), info.is_gpu, info.has_float64,
                    info.memory_bytes, handle, info.memory_bytes, 0)
    default = Stream(device, create(fr_device_default_stream, fr_stream, handle))
    startswith(name, "opencl") && start_compiler(default)
    return DEFAULT_STREAMS[][name] = default
end

"""
Runs `f` while no collection can start. The collector stops threads through Julia's `SIGSEGV`
handler, which OpenCL drivers displace for a moment as they list devices and first compile.
"""
function without_safepoints(f)
    was_enabled = GC.enable(false)
    try
        return f()
    finally
        GC.enable(was_enabled)
    end
end

# A failure is left for the user's own first kernel to report.
function start_compiler(stream::Stream)
    scope = fr_scope_open(stream.handle)
    fr_eval([fr_arange(scope, 0, 64, 1, FR_INT32)], 1)
    fr_scope_close(scope)
    return
end

"""
    devices() -> Vector{String}

The names of the devices whose drivers load, such as `["cpu", "opencl:0"]`.
"""
function devices()
    found = ["cpu"]
    for backend in ("cuda", "opencl")
        count = Ref{Csize_t}(0)
        without_safepoints(() -> fr_device_count(backend, count)) == FR_OK || continue
        append!(found, "$backend:$index" for index in 0:Int(count[])-1)
    end
    return found
end

"""
    on(f, place)

Calls `f()` with a [`Device`](@ref), a device's name or a [`Stream`](@ref) as the current place, in
this task and those that it starts. New arrays are made there. Results always live on their
operands' device, and go to the current stream if it is of that device.
"""
on(f, place::Place) = with(f, CHOSEN_STREAM => stream(place))

"""
    stats(device = Device()) -> NamedTuple

The device's counters: `kernels_launched`, `kernels_compiled`, `plans_built`, `temporary_bytes`,
`bytes_in_use`, `bytes_peak` and `bytes_cached`; and the `live_handles` of the whole process.
"""
function stats(device::Place=Device())
    counters = query(fr_device_get_stats, fr_stats, stream(device).device.handle)
    names = Base.tail(fieldnames(fr_stats))
    return NamedTuple{names,NTuple{length(names),Int}}(map(name -> getfield(counters, name), names))
end
