# The arguments that hold something for each row, as a vector or as column names.

# Returns the argument's `values` and the `columns` of `X` that it named.
row_argument <- function(value, X, arg) {
  if (names_columns(value, X)) {
    columns <- named_columns(value, column_names(X), arg)
    values <- stats::setNames(columns_at(X, columns), value)
    value <- if (length(values) == 1) values[[1]] else vctrs::new_data_frame(values)
    return(list(values = value, columns = columns))
  }
  if (!is.null(value) && !is.atomic(value) && !is.data.frame(value)) {
    stop_argument(arg, "a vector or a column name", value)
  }
  if (!is.null(value) && NROW(value) != nrow(X)) {
    stop_pfi(
      "length",
      "{.arg {arg}} must have one value for each of the {nrow(X)} rows of {.arg X}, not
       {NROW(value)}."
    )
  }
  if (is.data.frame(value) && ncol(value) == 1) {
    value <- value[[1]]
  }
  list(values = value, columns = integer())
}

names_columns <- function(value, X) {
  is.character(value) &&
    is.null(dim(value)) &&
    length(value) > 0 &&
    (length(value) == 1 || (all(value %in% column_names(X)) && !anyDuplicated(value)))
}

# `row_argument()` for each of the named `arguments`: their `values`, and all their `columns`.
row_arguments <- function(arguments, X) {
  resolved <- Map(row_argument, arguments, list(X), names(arguments))
  list(
    values = lapply(resolved, `[[`, "values"),
    columns = as.integer(unique(unlist(lapply(resolved, `[[`, "columns"))))
  )
}

# The `arguments` for some `rows` of `X`.
slice_arguments <- function(arguments, X, rows) {
  lapply(arguments, function(value) {
    if (names_columns(value, X)) value else slice_optional(value, rows)
  })
}

check_weights <- function(weights) {
  if (is.null(weights)) {
    return(NULL)
  }
  if (inherits(weights, "hardhat_case_weights")) {
    weights <- vctrs::vec_data(weights)
  }
  weights <- unlabel(weights)
  if (!is.numeric(weights) || NCOL(weights) != 1) {
    stop_argument("weights", "numeric", weights)
  }
  invalid <- which(!is.finite(weights) | weights < 0)
  if (length(invalid) > 0) {
    stop_pfi(
      "argument",
      "{.arg weights} must be finite and not negative, but row {invalid[1]} has
       {weights[invalid[1]]}."
    )
  }
  if (all(weights == 0)) {
    stop_pfi("argument", "{.arg weights} must not all be zero.")
  }
  as.double(weights)
}

# Numbers groups of rows in order of appearance, so that their labels and level order do not matter.
group_codes <- function(values, arg = "strata") {
  if (anyNA(values)) {
    stop_pfi("argument", "{.arg {arg}} must not have missing values, but has {sum(is.na(values))}.")
  }
  if (!is.null(values)) as.integer(vctrs::vec_group_id(values))
}

check_strata <- function(strata) {
  codes <- group_codes(strata)
  if (!is.null(codes) && max(codes) == length(codes)) {
    stop_pfi("argument", "{.arg strata} must put some rows together, but each row has its own.")
  }
  codes
}

check_clusters <- function(clusters) {
  codes <- group_codes(clusters, "clusters")
  if (!is.null(codes) && max(codes) < 2) {
    stop_pfi("argument", "{.arg clusters} must have at least two values, not one.")
  }
  codes
}

# An offset as a bare vector, or a matrix with a column for each of a model's scores.
check_offset <- function(offset) {
  if (is.null(offset)) {
    return(NULL)
  }
  if (is.data.frame(offset) && all(vapply(offset, is.numeric, logical(1)))) {
    offset <- numeric_matrix(offset)
  }
  offset <- unlabel(offset)
  if (!is.numeric(offset)) {
    stop_argument("offset", "numeric", offset)
  }
  if (any(is.infinite(offset))) {
    stop_pfi("argument", "{.arg offset} must be finite; an exposure of zero has no logarithm.")
  }
  if (NCOL(offset) > 1) matrix(as.double(offset), nrow(offset)) else as.double(offset)
}

# Whether each row of a vector or matrix has all its values.
has_values <- function(values) {
  missing <- is.na(values)
  if (is.matrix(missing)) rowSums(missing) == 0 else !missing
}

# Says how many rows of `data` left, and what they lack: the outcome `y`, the `offset`, or values in
# the columns at positions `inputs`.
inform_dropped <- function(dropped, y, data, inputs, offset = NULL) {
  if (length(dropped) == 0) {
    return(invisible())
  }
  lacks <- function(values) {
    if (is.null(values)) FALSE else !has_values(vctrs::vec_slice(values, dropped))
  }
  gaps <- list("the outcome" = lacks(y), "the offset" = lacks(offset))
  others <- !(gaps[[1]] | gaps[[2]])
  by_column <- lapply(columns_at(take_rows(data, dropped), inputs), function(values) {
    others & !has_values(values)
  })
  counts <- vapply(c(gaps, stats::setNames(by_column, column_names(data)[inputs])), sum, 1)
  causes <- sprintf("%s is missing in %d", names(counts), counts)[counts > 0]
  unexplained <- sum(others & !Reduce(`|`, by_column, FALSE))
  causes <- c(causes, if (unexplained > 0) paste("the model gives no prediction for", unexplained))
  inform_pfi("rows", "Left out {length(dropped)} of {nrow(data)} rows: {causes}.")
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
