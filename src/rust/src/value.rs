//! Borrowed, read-only views of R objects.

use extendr_api::{GetSexp, Robj, SEXP};
use pfi_core::{Error, Result, Table};
use std::ffi::{CStr, c_char, c_int};
use std::marker::PhantomData;

const LOGICAL: c_int = 10;
pub const INTEGER: c_int = 13;
pub const DOUBLE: c_int = 14;
pub const LIST: c_int = 19;
const NULL: c_int = 0;
const CHARACTER: c_int = 16;
const RAW: c_int = 24;

// extendr asks for writable pointers, for which R copies a shared ALTREP vector.
unsafe extern "C" {
    static R_NamesSymbol: SEXP;
    fn TYPEOF(object: SEXP) -> c_int;
    fn Rf_xlength(object: SEXP) -> isize;
    fn Rf_getAttrib(object: SEXP, name: SEXP) -> SEXP;
    fn DATAPTR_RO(vector: SEXP) -> *const u8;
    fn VECTOR_ELT(list: SEXP, index: isize) -> SEXP;
    fn STRING_ELT(strings: SEXP, index: isize) -> SEXP;
    fn R_CHAR(string: SEXP) -> *const c_char;
}

/// An object that the `Robj` it was reached from keeps alive. Every accessor checks the type.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    sexp: SEXP,
    /// The list element that this is, for error messages.
    name: &'static str,
    root: PhantomData<&'a Robj>,
}

impl<'a> Value<'a> {
    pub fn new(root: &'a Robj) -> Self {
        // SAFETY: the pointer is used only while `root` protects it.
        Self { sexp: unsafe { root.get() }, name: "value", root: PhantomData }
    }

    pub fn sexp(self) -> SEXP {
        self.sexp
    }

    fn kind(self) -> c_int {
        // SAFETY: any live object has a type.
        unsafe { TYPEOF(self.sexp) }
    }

    fn length(self) -> usize {
        // SAFETY: any live object has a length.
        unsafe { Rf_xlength(self.sexp) as usize }
    }

    pub fn malformed(self) -> Error {
        Error::Internal(format!("`{}` has the wrong type or size", self.name))
    }

    fn require(self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.malformed()) }
    }

    /// `None` for R's `NULL`.
    pub fn present(self) -> Option<Self> {
        (self.kind() != NULL).then_some(self)
    }

    /// `T` must be the element type of each of `kinds`.
    fn slice<T>(self, kinds: &[c_int]) -> Result<&'a [T]> {
        self.require(kinds.contains(&self.kind()))?;
        if self.length() == 0 {
            return Ok(&[]);
        }
        // SAFETY: the type was checked, the root keeps the vector alive, and R copies
        // rather than changes a vector that the root still refers to.
        Ok(unsafe { std::slice::from_raw_parts(DATAPTR_RO(self.sexp).cast(), self.length()) })
    }

    pub fn doubles(self) -> Result<&'a [f64]> {
        self.slice(&[DOUBLE])
    }

    pub fn doubles_of(self, length: usize) -> Result<&'a [f64]> {
        self.require(self.length() == length)?;
        self.doubles()
    }

    pub fn integers(self) -> Result<&'a [i32]> {
        self.slice(&[INTEGER, LOGICAL])
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        self.slice(&[RAW])
    }

    /// R's positions, counted from zero.
    pub fn indices(self) -> Result<Vec<u32>> {
        let positions = self.integers()?;
        self.require(positions.iter().all(|&position| position > 0))?;
        Ok(positions.iter().map(|&position| position as u32 - 1).collect())
    }

    pub fn positions(self) -> Result<Vec<usize>> {
        Ok(self.indices()?.into_iter().map(|index| index as usize).collect())
    }

    pub fn number(self) -> Result<f64> {
        match (self.doubles(), self.integers()) {
            (Ok(&[value]), _) => Ok(value),
            (_, Ok(&[value])) => Ok(f64::from(value)),
            _ => Err(self.malformed()),
        }
    }

    pub fn count(self) -> Result<usize> {
        self.number().map(|value| value as usize)
    }

    pub fn flag(self) -> Result<bool> {
        self.number().map(|value| value != 0.0)
    }

    fn string(self, index: usize) -> Result<&'a str> {
        self.require(self.kind() == CHARACTER && index < self.length())?;
        // SAFETY: type and bounds were checked, and R ends its strings with a zero byte.
        let text = unsafe { CStr::from_ptr(R_CHAR(STRING_ELT(self.sexp, index as isize))) };
        text.to_str().map_err(|_| self.malformed())
    }

    pub fn text(self) -> Result<&'a str> {
        self.string(0)
    }

    pub fn items(self) -> Result<impl ExactSizeIterator<Item = Self>> {
        self.require(self.kind() == LIST)?;
        Ok((0..self.length()).map(move |index| Self {
            // SAFETY: type and bounds were checked, and a list keeps its elements alive.
            sexp: unsafe { VECTOR_ELT(self.sexp, index as isize) },
            ..self
        }))
    }

    pub fn map<T>(self, read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        self.items()?.map(read).collect()
    }

    /// A list's element, unless it is absent or `NULL`.
    pub fn optional(self, name: &'static str) -> Option<Self> {
        let mut items = self.items().ok()?.enumerate();
        // SAFETY: a list's names are an attribute, which it keeps alive.
        let names = Self { sexp: unsafe { Rf_getAttrib(self.sexp, R_NamesSymbol) }, ..self };
        let (_, item) = items.find(|&(index, _)| names.string(index) == Ok(name))?;
        Self { name, ..item }.present()
    }

    pub fn get(self, name: &'static str) -> Result<Self> {
        self.optional(name).ok_or_else(|| Error::Internal(format!("`{name}` is missing")))
    }

    /// Views this object's `values` as rows of `width`, which are the columns of an R matrix.
    pub fn table<T>(self, values: &'a [T], width: usize) -> Result<Table<'a, T>> {
        self.require(width > 0 && values.len() % width == 0)?;
        Table::from_shape((values.len() / width, width), values).map_err(|_| self.malformed())
    }
}
