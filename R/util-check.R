# Argument checks. Each takes the value and the argument's name, and errors or returns nothing.

is_number <- function(value) {
  is.numeric(value) && length(value) == 1 && !is.na(value)
}

is_whole <- function(value, lowest, highest) {
  is_number(value) && value == trunc(value) && value >= lowest && value <= highest
}

check_count <- function(value, arg, lowest = 1, highest = .Machine$integer.max) {
  if (!is_whole(value, lowest, highest)) {
    range <- paste("a whole number from", big_number(lowest), "to", big_number(highest))
    stop_argument(arg, range, value)
  }
}

check_between <- function(value, arg, lowest = 0, highest = 1) {
  if (!is_number(value) || value <= lowest || value >= highest) {
    stop_argument(arg, paste("a number between", lowest, "and", highest), value)
  }
}

check_flag <- function(value, arg) {
  if (!rlang::is_bool(value)) {
    stop_argument(arg, "TRUE or FALSE", value)
  }
}

# `also` names a further kind of value that the caller accepts.
check_choice <- function(value, arg, choices, also = NULL) {
  if (!rlang::is_string(value, choices)) {
    stop_argument(arg, paste("one of", toString(c(dQuote(choices, FALSE), also))), value)
  }
}

# Refuses whatever reached `...`, without evaluating it.
check_no_dots <- function(...) {
  if (...length() == 0) {
    return(invisible())
  }
  unknown <- setdiff(...names(), c("", NA))
  if (length(unknown) == 0) {
    stop_pfi("argument", "Further arguments must be named; {(...length())} {?is/are} not.")
  }
  stop_pfi("argument", "Unknown argument{?s}: {.arg {unknown}}.")
}

check_data <- function(X) {
  if (missing(X)) {
    stop_pfi("argument", "{.arg X} is missing: give a data frame or a matrix.")
  }
  if (!is.data.frame(X) && !(is.matrix(X) && is.atomic(X)) && !is_sparse(X)) {
    stop_argument("X", "a data frame, a matrix or a dgCMatrix", X)
  }
  if (nrow(X) < 2) {
    stop_pfi("data", "{.arg X} must have at least two rows, not {nrow(X)}.")
  }
  if (nrow(X) > limits$rows) {
    stop_pfi(
      "limit",
      "{.arg X} must have at most {big_number(limits$rows)} rows, not {big_number(nrow(X))}."
    )
  }
  if (ncol(X) == 0) {
    stop_pfi("data", "{.arg X} must have at least one column, not 0.")
  }
}

# `rows` counts the evaluation rows, after `dropped` others left. Returns an integer matrix.
check_permutations <- function(permutations, rows, strata, dropped) {
  if (!is.matrix(permutations) || !is.numeric(permutations) || ncol(permutations) == 0) {
    stop_argument("permutations", "an integer matrix with a permutation per column", permutations)
  }
  if (nrow(permutations) != rows) {
    stop_pfi(
      "argument",
      "{.arg permutations} must have {rows} rows, not {nrow(permutations)}.",
      i = if (dropped > 0) "{dropped} row{?s} of {.arg X} had no outcome or no prediction."
    )
  }
  for (column in seq_len(ncol(permutations))) {
    donors <- permutations[, column]
    in_range <- !anyNA(donors) && all(donors >= 1 & donors <= rows & donors == trunc(donors))
    if (!in_range || any(tabulate(donors, rows) != 1)) {
      stop_pfi(
        "argument",
        "Column {column} of {.arg permutations} must hold each of 1 to {rows} once; it does not."
      )
    }
    if (any(strata[donors] != strata)) {
      stop_pfi(
        "argument",
        "Column {column} of {.arg permutations} must stay within {.arg strata}; it moves rows
         between them."
      )
    }
  }
  storage.mode(permutations) <- "integer"
  permutations
}

# Checks that a file saved by a later release is not misread.
check_format <- function(format) {
  if (!is_whole(format, 1, format_version)) {
    stop_pfi("format", "This object was saved by a later version of pfi: update the package.")
  }
}
