# Julia values as C's structs, lists and strings.

"A C struct with these fields set, its `struct_size` if it has one, and zeros elsewhere."
function cstruct(::Type{T}; fields...) where {T}
    ref = Ref{T}()
    GC.@preserve ref begin
        base = Base.unsafe_convert(Ptr{T}, ref)
        Libc.memset(base, 0, sizeof(T))
        hasfield(T, :struct_size) && unsafe_store!(Ptr{UInt32}(base), sizeof(T))
        foreach(keys(fields), Tuple(values(fields))) do name, content
            index = Base.fieldindex(T, name)
            unsafe_store!(Ptr{fieldtype(T, index)}(base + fieldoffset(T, index)), content)
        end
    end
    return ref[]
end

# With these, `ccall` keeps a list alive for as long as C borrows it.
Base.cconvert(::Type{fr_ints}, items::Vector{Int}) = items
Base.unsafe_convert(::Type{fr_ints}, items::Vector{Int}) = fr_ints(pointer(items), length(items))

# A column-major array is the row-major array of the reversed shape. So Julia's first dimension is
# Ferrule's last axis, and the two broadcasting rules agree.
cshape(dims) = reverse!(collect(Int, dims))
caxis(dim::Integer) = -Int(dim)

function from_cstring(field::NTuple{N,Cchar}) where {N}
    ref = Ref(field)
    return GC.@preserve ref unsafe_string(Ptr{Cchar}(Base.unsafe_convert(Ptr{Cvoid}, ref)))
end

"The text from `write(buffer, capacity)`, which behaves as `snprintf` does."
function read_text(write)
    buffer = Vector{UInt8}(undef, 256)
    while (needed = Int(write(buffer, length(buffer)))) >= length(buffer)
        resize!(buffer, needed + 1)
    end
    return String(resize!(buffer, needed))
end
