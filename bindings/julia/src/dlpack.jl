# Sharing memory through DLPack. Shapes and indices keep their order; the strides are column-major.

"""
    to_dlpack(x; copy = false, legacy = false) -> Ptr{Cvoid}

Computes `x`, and gives a `DLManagedTensorVersioned *`, or with `legacy` a `DLManagedTensor *`, over
its memory. The receiver calls the tensor's deleter once, and may write the memory only if it is a
`copy`. Releasing or changing `x` does not affect it.
"""
function to_dlpack(x::OnDevice; copy::Bool=false, legacy::Bool=false)
    options = Ref(cstruct(fr_dlpack_options; copy=copy ? FR_COPY_ALWAYS : FR_COPY_IF_NEEDED))
    give, Tensor = legacy ? (fr_to_dlpack_legacy, Raw.DLManagedTensor) :
                   (fr_to_dlpack, Raw.DLManagedTensorVersioned)
    return record(x) do r
        array, tensor = value(r, x), Ref{Ptr{Tensor}}()
        compute(array)
        wait(r.stream)
        check(give, reversed(r, array), options, tensor)
        Ptr{Cvoid}(tensor[])
    end::Ptr{Cvoid}
end

"""
    from_dlpack(tensor::Ptr; legacy = false) -> FerruleArray

A read-only array over the memory of a `DLManagedTensorVersioned *`, or with `legacy` of a
`DLManagedTensor *`, on the tensor's device. The tensor is Ferrule's from here on, even if this
throws, and its deleter runs once. Its values must be complete, and stay unchanged until then.
"""
function from_dlpack(tensor::Ptr; legacy::Bool=false)
    tensor == C_NULL && throw(ArgumentError("the DLPack tensor is NULL"))
    HAS_IMPORTED[] = true
    take = legacy ? fr_from_dlpack_legacy : fr_from_dlpack
    # A tensor can be given only once, so this stays outside `record`, which may try again.
    imported = Handle(take(stream("cpu").scope, Ptr{Cvoid}(tensor), C_NULL))
    try
        home = stream(from_cstring(describe(raw(imported)).device))
        return record(r -> own(r, reversed(r, raw(imported)); is_foreign=true), home)
    finally
        finish(imported)
    end
end
