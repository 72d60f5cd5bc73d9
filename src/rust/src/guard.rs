//! The one way from Rust into R.
//!
//! Evaluating R code, or allocating, can end in a long jump that would skip Rust's
//! destructors. The guard parks the jump, Rust returns through its usual error
//! path, and R resumes the jump afterwards.

use crate::value::{DOUBLE, INTEGER, LIST, Value};
use extendr_api::{GetSexp, List, Robj, SEXP, list};
use pfi_core::{Error, Result};
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

unsafe extern "C" {
    static R_NilValue: SEXP;
    static R_GlobalEnv: SEXP;
    fn pfi_protect(
        action: unsafe extern "C" fn(*mut c_void) -> SEXP,
        data: *mut c_void,
        token: SEXP,
    ) -> SEXP;
    fn R_MakeUnwindCont() -> SEXP;
    fn R_CheckUserInterrupt();
    fn Rf_allocVector(kind: c_int, length: isize) -> SEXP;
    fn Rf_cons(head: SEXP, tail: SEXP) -> SEXP;
    fn Rf_lcons(head: SEXP, tail: SEXP) -> SEXP;
    fn Rf_eval(call: SEXP, environment: SEXP) -> SEXP;
    fn Rf_protect(object: SEXP) -> SEXP;
    fn Rf_unprotect(count: c_int);
    fn SET_VECTOR_ELT(list: SEXP, index: isize, item: SEXP) -> SEXP;
    fn SETCAR(cell: SEXP, head: SEXP) -> SEXP;
}

pub struct Guard {
    token: Robj,
    jumped: Cell<bool>,
}

impl Guard {
    /// `action` must own nothing that needs dropping, since R may jump out of it.
    fn protect<F: FnMut() -> SEXP + Copy>(&self, mut action: F) -> Result<Robj> {
        unsafe extern "C" fn trampoline<F: FnMut() -> SEXP>(action: *mut c_void) -> SEXP {
            // SAFETY: `protect` passes a pointer to its own `F`, which outlives the call.
            unsafe { (*action.cast::<F>())() }
        }
        // SAFETY: a `Guard` cannot leave R's thread, and the shim stops every jump.
        unsafe {
            let result = pfi_protect(trampoline::<F>, (&raw mut action).cast(), self.token.get());
            if result.is_null() {
                self.jumped.set(true);
                return Err(Error::Stopped);
            }
            let result = Robj::from_sexp(result);
            // The token also refers to the result, which would keep it alive and mark it as shared.
            SETCAR(self.token.get(), R_NilValue);
            Ok(result)
        }
    }

    /// Calls an R function on vectors and lists, which evaluate to themselves.
    pub fn call(&self, function: Value, arguments: &[Robj]) -> Result<Robj> {
        // SAFETY: R protects the arguments of `Rf_cons`, and the call is protected while it runs.
        self.protect(|| unsafe {
            let tail =
                arguments.iter().rev().fold(R_NilValue, |tail, head| Rf_cons(head.get(), tail));
            let result = Rf_eval(Rf_protect(Rf_lcons(function.sexp(), tail)), R_GlobalEnv);
            Rf_unprotect(1);
            result
        })
    }

    pub fn check_interrupt(&self) -> Result<()> {
        // SAFETY: takes no arguments, and runs on R's thread.
        let check = || unsafe {
            R_CheckUserInterrupt();
            R_NilValue
        };
        self.protect(check).map(drop)
    }

    fn allocate(&self, kind: c_int, length: usize) -> Result<Robj> {
        // SAFETY: `kind` is a vector type; `protect` wraps the result before R can collect it.
        self.protect(|| unsafe { Rf_allocVector(kind, length as isize) })
    }

    /// One numeric vector from several parts. Always fresh: R code may keep what it was given.
    pub fn doubles<'a>(
        &self,
        parts: impl IntoIterator<Item = &'a [f64], IntoIter: Clone>,
    ) -> Result<Robj> {
        let parts = parts.into_iter();
        let mut vector = self.allocate(DOUBLE, parts.clone().map(<[f64]>::len).sum())?;
        let mut rest = vector.as_real_slice_mut().unwrap_or_default();
        for part in parts {
            let filled;
            (filled, rest) = rest.split_at_mut(part.len());
            filled.copy_from_slice(part);
        }
        Ok(vector)
    }

    /// R's positions, counted from 1.
    pub fn positions(&self, indices: &[u32]) -> Result<Robj> {
        let mut vector = self.allocate(INTEGER, indices.len())?;
        for (position, &index) in
            vector.as_integer_slice_mut().unwrap_or_default().iter_mut().zip(indices)
        {
            *position = index as i32 + 1;
        }
        Ok(vector)
    }

    pub fn list(&self, items: impl ExactSizeIterator<Item = Result<Robj>>) -> Result<Robj> {
        let list = self.allocate(LIST, items.len())?;
        for (index, item) in items.enumerate() {
            let item = item?;
            // SAFETY: both objects are protected, and the list has room for every item.
            unsafe { SET_VECTOR_ELT(list.get(), index as isize, item.get()) };
        }
        Ok(list)
    }
}

/// Runs an exported function's `work`, and returns its outcome as a value for `from_core()` in R.
///
/// Nothing is raised from here: extendr would use an error's text as a printf format.
pub fn guarded(work: impl FnOnce(&Guard) -> Result<Robj>) -> List {
    // SAFETY: called on R's thread, and the token is protected at once.
    let token = unsafe { Robj::from_sexp(R_MakeUnwindCont()) };
    let guard = Guard { token, jumped: Cell::new(false) };
    let outcome = catch_unwind(AssertUnwindSafe(|| work(&guard))).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal(text.unwrap_or("panic").to_owned()))
    });
    match outcome {
        _ if guard.jumped.get() => list!(jump = guard.token),
        Ok(value) => list!(value = value),
        Err(Error::NonFinitePrediction { group }) => {
            list!(failure = "prediction", group = group + 1)
        }
        Err(Error::NonFiniteLoss { group, loss }) => {
            list!(failure = "loss", group = group + 1, loss = loss + 1)
        }
        Err(Error::NonFiniteAverage { loss }) => list!(failure = "average", loss = loss + 1),
        Err(Error::GroupLimit { groups, most }) => {
            list!(failure = "groups", groups = groups, most = most)
        }
        Err(Error::ExactLimit { pairs }) => list!(failure = "exact", pairs = pairs),
        Err(Error::Model(text)) => list!(failure = "model", text = text.replace('\0', " ")),
        Err(error) => list!(failure = "internal", text = error.to_string()),
    }
}
