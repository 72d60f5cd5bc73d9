# Finds columns by name.

# The positions in `X` of the `wanted` names, named by them.
match_columns <- function(wanted, X, reserved) {
  if (is.null(colnames(X)) && ncol(X) - length(reserved) == length(wanted)) {
    return(stats::setNames(setdiff(seq_len(ncol(X)), reserved), wanted))
  }
  names <- column_names(X)
  positions <- match(wanted, names)
  if (anyNA(positions)) {
    # read.csv() and lightgbm rewrite names that readr and readxl keep.
    plain <- function(name) chartr("_", ".", make.names(name))
    spare <- replace(plain(names), c(positions[!is.na(positions)], reserved), NA)
    spare[spare %in% spare[duplicated(spare)]] <- NA
    positions[is.na(positions)] <- match(plain(wanted[is.na(positions)]), spare)
  }
  absent <- wanted[is.na(positions) | duplicated(positions)]
  if (length(absent) > 0) {
    stop_pfi(
      "column",
      "The model needs {cli::qty(absent)}column{?s} {.field {absent}}, which {.arg X} lacks.",
      i = "{.arg X} has {.field {names}}."
    )
  }
  check_unique_columns(names, positions)
  stats::setNames(positions, wanted)
}

check_unique_columns <- function(names, positions) {
  repeated <- intersect(names[positions], names[duplicated(names)])
  if (length(repeated) > 0) {
    stop_pfi("column", "{.arg X} must have one column named {.field {repeated}}, not several.")
  }
}

# The positions of the columns that argument `arg` names.
named_columns <- function(wanted, names, arg) {
  positions <- match(wanted, names)
  unknown <- unique(wanted[is.na(positions)])
  if (length(unknown) > 0) {
    stop_pfi(
      "column",
      "{.arg {arg}} must name columns of {.arg X}, which has no {.field {unknown}}.",
      i = "{.arg X} has {.field {names}}."
    )
  }
  check_unique_columns(names, positions)
  positions
}
