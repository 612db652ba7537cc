# Element types.

const DTYPES = IdDict{Type,fr_dtype}(
    Bool => FR_BOOL,
    Int8 => FR_INT8, Int16 => FR_INT16, Int32 => FR_INT32, Int64 => FR_INT64,
    UInt8 => FR_UINT8, UInt16 => FR_UINT16, UInt32 => FR_UINT32, UInt64 => FR_UINT64,
    Float16 => FR_FLOAT16, Float32 => FR_FLOAT32, Float64 => FR_FLOAT64,
    ComplexF32 => FR_COMPLEX64, ComplexF64 => FR_COMPLEX128,
)
const ELTYPES = Dict{fr_dtype,DataType}(code => T for (T, code) in DTYPES)
const Element = Union{keys(DTYPES)...}

function dtype(@nospecialize(T::Type))
    haskey(DTYPES, T) || throw(ArgumentError(
        "Ferrule has no element type $T. It has Bool, integers of up to 64 bits, Float16, " *
        "Float32, Float64, ComplexF32 and ComplexF64"))
    return DTYPES[T]
end
