# One set of operations for the three containers: data frame, matrix and dgCMatrix.

is_sparse <- function(X) {
  isS4(X) && inherits(X, "dgCMatrix")
}

# The names of the columns of `X`; "V1", "V2", ... where it has none.
column_names <- function(X) {
  names <- colnames(X) %||% character(ncol(X))
  blank <- is.na(names) | !nzchar(names)
  names[blank] <- paste0("V", which(blank))
  names
}

# The column at `position`, as a dense vector.
column_values <- function(X, position) {
  if (is.data.frame(X)) {
    return(.subset2(X, position))
  }
  if (!is_sparse(X)) {
    return(unname(X[, position]))
  }
  entries <- sparse_entries(X, position)
  replace(numeric(nrow(X)), X@i[entries] + 1L, X@x[entries])
}

# Rows of a vector, matrix or data frame that may be NULL.
slice_optional <- function(values, rows) {
  if (!is.null(values)) vctrs::vec_slice(values, rows)
}

columns_at <- function(X, positions) {
  lapply(positions, function(position) column_values(X, position))
}

# Where the stored entries of some `columns` are in a dgCMatrix.
sparse_entries <- function(X, columns) {
  sequence(X@p[columns + 1L] - X@p[columns], X@p[columns] + 1L)
}

# A data frame with the class and attributes of `like`, from a named list of `columns`.
rebuild_frame <- function(columns, rows, like) {
  vctrs::vec_restore(vctrs::new_data_frame(columns, n = as.integer(rows)), like)
}

# A data frame of the named columns in `...` that are not NULL, all of one length.
quick_frame <- function(...) {
  columns <- list(...)
  vctrs::new_data_frame(columns[!vapply(columns, is.null, logical(1))])
}

# The columns of a data frame, as a bare named list.
frame_columns <- function(X) {
  .subset(X, seq_along(X))
}

take_rows <- function(X, rows) {
  if (is.data.frame(X)) {
    return(rebuild_frame(lapply(frame_columns(X), vctrs::vec_slice, rows), length(rows), X))
  }
  if (is_sparse(X)) {
    return(X[rows, , drop = FALSE])
  }
  taken <- X[rows, , drop = FALSE]
  others <- attributes(X)[!names(attributes(X)) %in% c("dim", "dimnames", "tsp")]
  names <- if (!is.null(colnames(X))) list(NULL, colnames(X))
  attributes(taken) <- c(list(dim = dim(taken), dimnames = names), others)
  taken
}

take_columns <- function(X, positions) {
  if (identical(as.integer(positions), seq_len(ncol(X)))) {
    return(X)
  }
  if (is.data.frame(X)) {
    return(rebuild_frame(.subset(X, positions), nrow(X), X))
  }
  X[, positions, drop = FALSE]
}

# Whether each row has a value in every column at `positions`.
complete_rows <- function(X, positions = seq_len(ncol(X))) {
  complete <- rep(TRUE, nrow(X))
  if (!is.data.frame(X) && !anyNA(X)) {
    return(complete)
  }
  for (position in positions) {
    values <- column_values(X, position)
    if (anyNA(values)) {
      complete <- complete & rowSums(as.matrix(is.na(values))) == 0
    }
  }
  complete
}

# Numbers the distinct rows of the columns at `positions`.
value_keys <- function(X, positions) {
  columns <- lapply(positions, function(position) {
    values <- column_values(X, position)
    # A model such as xgboost tells a stored zero from an absent one.
    if (is_sparse(X)) {
      stored <- X@i[sparse_entries(X, position)] + 1L
      values <- vctrs::data_frame(values = values, stored = seq_len(nrow(X)) %in% stored)
    }
    values
  })
  if (length(columns) == 1) {
    return(vctrs::vec_group_id(columns[[1]]))
  }
  names(columns) <- sprintf("column_%d", seq_along(columns))
  vctrs::vec_group_id(vctrs::new_data_frame(columns, n = nrow(X)))
}

# The bytes that a row takes once a model has expanded its factors to dummies.
row_bytes <- function(X) {
  width <- if (is.data.frame(X)) {
    sum(vapply(
      frame_columns(X),
      function(values) {
        max(
          NCOL(values),
          if (is.character(values)) vctrs::vec_unique_count(values),
          nlevels(values)
        )
      },
      numeric(1)
    ))
  } else if (is_sparse(X)) {
    1 + 4 * length(X@x) / nrow(X)
  } else {
    ncol(X)
  }
  8 * max(width, 1)
}

# A data frame of numbers as a matrix, for a model that takes nothing else.
numeric_matrix <- function(X) {
  if (!is.data.frame(X)) {
    return(X)
  }
  values <- as.double(unlist(frame_columns(X), use.names = FALSE))
  dim(values) <- c(nrow(X), length(values) / nrow(X))
  if (ncol(values) == ncol(X)) {
    dimnames(values) <- list(NULL, names(X))
  }
  values
}

# Any container as a plain data frame with the given column `names`.
plain_frame <- function(X, positions = seq_len(ncol(X)), names = column_names(X)[positions]) {
  if (is_sparse(X)) {
    stop_pfi(
      "data",
      "This needs a data frame or a dense matrix, but {.arg X} is sparse, and pfi never makes it
       dense."
    )
  }
  columns <- stats::setNames(columns_at(X, positions), names)
  vctrs::new_data_frame(columns, n = nrow(X))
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

column_widths <- function(X, positions) {
  if (is.data.frame(X)) vapply(.subset(X, positions), NCOL, numeric(1)) else length(positions)
}

# A data frame of probabilities as a matrix with the `classes` as column names.
class_matrix <- function(probabilities, classes, prefix = "") {
  structure(numeric_matrix(probabilities[paste0(prefix, classes)]), dimnames = list(NULL, classes))
}

# Whether each column of `X`, or each of a list of vectors, has missing values.
columns_with_missing <- function(X) {
  if (is.list(X)) {
    return(vapply(X, anyNA, logical(1), USE.NAMES = FALSE))
  }
  if (anyNA(X)) unname(colSums(is.na(X)) > 0) else logical(ncol(X))
}

# `X` with the columns at `positions` taken from the rows `donors`.
shuffle_columns <- function(X, positions, donors) {
  if (!is.data.frame(X)) {
    X[, positions] <- X[donors, positions]
    return(X)
  }
  moved <- lapply(.subset(X, positions), vctrs::vec_slice, donors)
  rebuild_frame(replace(frame_columns(X), positions, moved), nrow(X), X)
}
