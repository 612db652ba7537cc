# Exits with waits, callbacks, wrapped arrays and their finalizers all pending, on two threads.

using Ferrule
using Ferrule: Raw, Stream, UserEvent, on, oncomplete, submit

const GATE = UserEvent()
const LEFT = map(("cpu", "opencl")) do device
    x = on(() -> Ferrule.wrap([1, 2, 3]) .* 2, Stream(device))
    oncomplete(_ -> println("a callback ran"), submit(x; after=GATE))
    Threads.@spawn Array(x)
    x
end

# Finalizers release this at exit, when it is too late for a task to run its deleter.
report_deletion(::Ptr{Cvoid}) = (ccall(:puts, Cint, (Cstring,), "a deleter ran"); nothing)
const TENSOR = Ptr{Raw.fr_dlpack_versioned}(Ferrule.to_dlpack(FerruleArray([1]; device="cpu")))
const FOREIGN = let (; major, minor, flags, tensor) = unsafe_load(TENSOR)
    deleter = @cfunction(report_deletion, Cvoid, (Ptr{Cvoid},))
    [eltype(TENSOR)(major, minor, C_NULL, deleter, flags, tensor)]
end
const IMPORTED = Ferrule.from_dlpack(pointer(FOREIGN))

# Two callbacks and two readers. Julia itself can crash if it exits while a thread is compiling.
while length(Ferrule.PORT().watches) < 4
    sleep(0.05)
end

atexit() do
    gate = UserEvent()
    @async notify(gate)
    wait(gate)
    println("left")
    Ferrule.release!(LEFT[1])
end

# C's `sleep(1)` as an exit handler gives any task that the finalizers start time to show itself.
@ccall __cxa_atexit(cglobal(:sleep)::Ptr{Cvoid}, Ptr{Cvoid}(1)::Ptr{Cvoid}, C_NULL::Ptr{Cvoid})::Cint
