//! The two functions of NumPy's C API that a ufunc needs. Their places in its table are the same in NumPy 1 and 2.

#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int, c_void};
use std::sync::OnceLock;

use pyo3::ffi::{PyCapsule_GetPointer, PyObject};
use pyo3::prelude::*;

/// The inner loop of a ufunc. It is given the address and the stride of each array, and the number of elements.
pub type Loop = unsafe extern "C" fn(*const *mut u8, *const isize, *const isize, *mut c_void);

type FromFuncAndData = unsafe extern "C" fn(
    *const Loop,
    *const *mut c_void,
    *const c_char,
    c_int,
    c_int,
    c_int,
    c_int,
    *const c_char,
    *const c_char,
    c_int,
) -> *mut PyObject;

const FROM_FUNC_AND_DATA: usize = 1;
const CLEAR_FP_ERRORS: usize = 27;
/// `NPY_HALF`, `NPY_FLOAT` and `NPY_DOUBLE`.
const TYPES: [c_char; 3] = [23, 11, 12];
/// `PyUFunc_None` and `PyUFunc_Zero`.
const IDENTITIES: [c_int; 2] = [-1, 0];

static CLEAR: OnceLock<unsafe extern "C" fn()> = OnceLock::new();

/// A ufunc with one result, and these loops for float16, float32 and float64.
pub fn ufunc<'py>(
    py: Python<'py>,
    name: &str,
    doc: &str,
    arity: usize,
    loops: [Loop; 3],
) -> PyResult<Bound<'py, PyAny>> {
    let home = py.import("numpy._core._multiarray_umath").and_then(|it| it.getattr("_UFUNC_API"));
    let capsule =
        home.or_else(|_| py.import("numpy.core._multiarray_umath")?.getattr("_UFUNC_API"))?;
    // SAFETY: it is a live object, and the call fails if that is no capsule without a name.
    let table = unsafe { PyCapsule_GetPointer(capsule.as_ptr(), std::ptr::null()) };
    if table.is_null() {
        return Err(PyErr::fetch(py));
    }
    // Without it, `hypot.reduce` of one negative number would be that number.
    let identity = IDENTITIES[usize::from(name == "hypot")];
    // NumPy keeps these pointers for as long as the process lives.
    let types = Vec::from_iter(TYPES.iter().flat_map(|&ty| vec![ty; arity + 1])).leak().as_ptr();
    let (loops, data) =
        (loops.to_vec().leak().as_ptr(), vec![std::ptr::null_mut(); 3].leak().as_ptr());
    let (name, doc) = (CString::new(name)?.into_raw(), CString::new(doc)?.into_raw());
    // SAFETY: the table has functions of these types at these places, and the arrays have an entry for each loop.
    unsafe {
        CLEAR.get_or_init(|| *table.cast::<unsafe extern "C" fn()>().add(CLEAR_FP_ERRORS));
        let create = *table.cast::<FromFuncAndData>().add(FROM_FUNC_AND_DATA);
        Bound::from_owned_ptr_or_err(
            py,
            create(loops, data, types, 3, arity as c_int, 1, identity, name, doc, 0),
        )
    }
}

/// The flags that a kernel raises on its way mean nothing, and NumPy would warn of them.
pub fn clear_exception_flags() {
    if let Some(clear) = CLEAR.get() {
        // SAFETY: it takes nothing, and does not need the interpreter.
        unsafe { clear() }
    }
}
