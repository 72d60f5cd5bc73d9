.onLoad <- function(libname, pkgname) {
  # Whichever importance() is attached last has to work on our objects.
  vctrs::s3_register("ranger::importance", "pfi_method", importance.pfi_method)
  vctrs::s3_register("randomForest::importance", "pfi_method", importance.pfi_method)
}
