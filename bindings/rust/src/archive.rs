//! Files of named arrays: .npz and .safetensors.

use crate::call::Operands;
use crate::error::check;
use crate::handle::Owned;
use crate::{ffi, raw, Array, DType, Result, Stream};
use std::ffi::c_char;
use std::path::Path;

c_enum! {
    /// A file's format, which its contents give.
    Format {
        /// NumPy's file of one array, whose name is empty.
        Npy = FR_FORMAT_NPY,
        /// NumPy's zip file.
        Npz = FR_FORMAT_NPZ,
        /// Safetensors.
        Safetensors = FR_FORMAT_SAFETENSORS,
    }
}

/// An open file of arrays. It may be deleted or saved over, but loads fail once it is changed in
/// place.
#[derive(Debug)]
pub struct Archive(Owned<raw::fr_archive>);

/// What an archive says of one of its arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// What [`Archive::load`] takes.
    pub name: String,
    /// `None` for a type that Ferrule lacks, which cannot be loaded.
    pub dtype: Option<DType>,
    /// The type's name, whether Ferrule has it or not.
    pub type_name: String,
    /// The extent of each axis.
    pub shape: Vec<usize>,
    /// The size of the elements, uncompressed.
    pub bytes: u64,
    /// Whether they are deflated.
    pub is_compressed: bool,
}

type GetText =
    unsafe extern "C" fn(raw::fr_archive, usize, *mut c_char, usize, *mut usize) -> raw::fr_status;

impl Archive {
    /// Reads and checks the file's list of arrays, but not their elements.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = ffi::c_string(path.as_ref())?;
        // SAFETY: the path is a C string, and there is room for the handle.
        Owned::create(|made| unsafe { raw::fr_archive_open(path.as_ptr(), made) }).map(Self)
    }

    /// The file's format.
    pub fn format(&self) -> Result<Format> {
        Format::from_raw(self.info()?.format)
    }

    /// The arrays, in the order of the file's list.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let entry = |index| {
            let info = query!(fr_archive_get_entry(*self.0.get(), index) -> fr_entry_info)?;
            Ok(Entry {
                name: self.text(raw::fr_archive_get_name, index)?,
                dtype: DType::from_raw(info.dtype).ok(),
                type_name: ffi::field(&info.type_name),
                shape: ffi::shape(&info.shape, info.rank),
                bytes: info.bytes,
                is_compressed: info.is_compressed,
            })
        };
        (0..self.info()?.entry_count).map(entry).collect()
    }

    /// The keys and values of a .safetensors file's metadata.
    pub fn metadata(&self) -> Result<Vec<(String, String)>> {
        let pair = |index| {
            let key = self.text(raw::fr_archive_get_metadata_key, index)?;
            Ok((key, self.text(raw::fr_archive_get_metadata_value, index)?))
        };
        (0..self.info()?.metadata_count).map(pair).collect()
    }

    /// Reads one array, whole, onto the default device.
    pub fn load(&self, name: &str) -> Result<Array> {
        self.load_on(name, &Stream::default())
    }

    /// The same onto a stream.
    pub fn load_on(&self, name: &str, stream: &Stream) -> Result<Array> {
        let name = ffi::c_string(name)?;
        // SAFETY: the name is a C string.
        let array = unsafe { raw::fr_archive_load(stream.scope(), *self.0.get(), name.as_ptr()) };
        Array::own(array, stream).checked()
    }

    fn info(&self) -> Result<raw::fr_archive_info> {
        query!(fr_archive_get_info(*self.0.get()) -> fr_archive_info)
    }

    fn text(&self, get: GetText, index: usize) -> Result<String> {
        // SAFETY: the text has that capacity.
        ffi::text(|text, size, length| unsafe { get(*self.0.get(), index, text, size, length) })
    }
}

/// What to write to an archive.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing is written without `save`"]
pub struct Writer<'a> {
    names: Vec<String>,
    arrays: Vec<&'a Array>,
    keys: Vec<String>,
    values: Vec<String>,
    compress: bool,
}

impl<'a> Writer<'a> {
    /// Nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an array, under a name of its own.
    pub fn array(mut self, name: impl Into<String>, array: &'a Array) -> Self {
        self.names.push(name.into());
        self.arrays.push(array);
        self
    }

    /// Adds a pair of strings. For .safetensors only.
    pub fn metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.keys.push(key.into());
        self.values.push(value.into());
        self
    }

    /// Whether to deflate the arrays, which needs zlib. For .npz only.
    pub fn compress(mut self, compress: bool) -> Self {
        self.compress = compress;
        self
    }

    /// Computes the arrays together, and writes them to a path that ends in .npz or .safetensors.
    /// Whatever fails, the file is either as it was, or complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = ffi::c_string(path.as_ref())?;
        let arrays = Operands::new(self.arrays.iter().copied());
        let strings = [
            ffi::c_strings(&self.names)?,
            ffi::c_strings(&self.keys)?,
            ffi::c_strings(&self.values)?,
        ];
        let [names, keys, values] = strings.each_ref().map(|list| ffi::pointers(list));
        let options = sized!(fr_save_options, compress: self.compress, metadata_keys: keys.as_ptr(),
                             metadata_values: values.as_ptr(), metadata_count: keys.len());
        let (names, path) = (names.as_ptr(), path.as_ptr());
        // SAFETY: there is a name for each array and a value for each key, all C strings.
        check(unsafe { raw::fr_save_archive(names, arrays.as_ptr(), arrays.len(), path, &options) })
    }
}
