// Registers the Rust routines, and keeps R's long jumps from crossing Rust frames.

#include <setjmp.h>

#include <Rinternals.h>
#include <R_ext/Rdynload.h>

void R_init_pfi_extendr(void *dll);
void register_extendr_panic_hook(void);

static void intercept(void *target, Rboolean jumping) {
    if (jumping) {
        longjmp(*(jmp_buf *) target, 1);
    }
}

// Runs `action`. If R jumps out of it (an error, an interrupt, a restart), the
// jump is parked in `token` and NULL is returned.
SEXP pfi_protect(SEXP (*action)(void *), void *data, SEXP token) {
    jmp_buf target;
    if (setjmp(target)) {
        return NULL;
    }
    return R_UnwindProtect(action, data, intercept, &target, token);
}

// Called from R once Rust has returned and dropped all that it held.
static SEXP pfi_resume_jump(SEXP arguments) {
    R_ContinueUnwind(CADR(arguments));
    return R_NilValue;
}

// extendr owns the .Call table, so this routine goes in the .External one.
static const R_ExternalMethodDef external_routines[] = {
    {"pfi_resume_jump", (DL_FUNC) &pfi_resume_jump, 1},
    {NULL, NULL, 0}
};

void R_init_pfi(DllInfo *dll) {
    register_extendr_panic_hook();
    R_registerRoutines(dll, NULL, NULL, NULL, external_routines);
    R_init_pfi_extendr(dll);
    R_useDynamicSymbols(dll, FALSE);
}
