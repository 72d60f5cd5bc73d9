# Reads the folds that others have made: rsample's, mlr3's, and lists of row numbers.

is_rsample <- function(cv) {
  inherits(cv, c("rset", "rsplit", "three_way_split"))
}

# The splits of an rsample object or a result of tune.
rsample_splits <- function(cv) {
  loadNamespace("rsample")
  if (inherits(cv, "three_way_split")) {
    stop_pfi(
      "argument",
      "{.arg cv} has both a validation and a test set.",
      i = "Give {.code rsample::validation_set(split)} to score the validation set."
    )
  }
  if (inherits(cv, "rsplit")) list(cv) else cv$splits
}

# An apparent split tests on its training rows, and only serves to correct a bootstrap.
is_apparent <- function(splits) {
  vapply(splits, inherits, TRUE, "apparent_split")
}

rsample_folds <- function(splits, X) {
  splits <- splits[!is_apparent(splits)]
  if (length(splits) == 0) {
    stop_pfi("argument", "The resamples must hold a split with rows that are not trained on.")
  }
  positions <- locate_rows(splits[[1]]$data, X)
  check_folds(lapply(splits, function(split) {
    list(
      train = positions[as.integer(split, data = "analysis")],
      test = positions[as.integer(split, data = "assessment")]
    )
  }))
}

# Where the rows of a split's `data` are in `X`. A validation set keeps only some, in a new order.
locate_rows <- function(data, X) {
  if (!identical(data, X) && is.data.frame(X) && all(names(data) %in% names(X))) {
    # Rows that are alike pair off in order.
    numbered <- function(table) {
      rows <- plain_frame(table, match(names(data), names(table)))
      ids <- vctrs::vec_group_id(rows)
      vctrs::data_frame(rows = rows, turn = replace(c(ids), order(ids), sequence(tabulate(ids))))
    }
    positions <- try_quietly(vctrs::vec_match(numbered(data), numbered(X)))
    if (!is.null(positions) && !anyNA(positions)) {
      return(positions)
    }
  }
  if (nrow(data) != nrow(X)) {
    stop_pfi(
      "argument",
      "{.arg cv} must be made from the {nrow(X)} rows of {.arg X}, but its {nrow(data)} rows are
       not among them."
    )
  }
  seq_len(nrow(X))
}

# The values in `X` of the column by which rsample grouped the rows; NULL if there is none.
# `attributes` are those of its object.
rsample_groups <- function(attributes, X) {
  name <- unname(attributes[["group"]])
  if (rlang::is_string(name, column_names(X))) column_values(X, match(name, column_names(X)))
}

# `task` is the mlr3 task that the `rows` came from, or NULL.
mlr3_folds <- function(resampling, rows, task, seed = NULL) {
  loadNamespace("mlr3")
  if (!resampling$is_instantiated) {
    start_stream(seed, purpose = 2)
    drawn_for <- task %||% mlr3::as_task_regr(data.frame(y = numeric(rows), x = 0), "y", id = "X")
    resampling <- with_context(
      resampling$clone(deep = TRUE)$instantiate(drawn_for),
      "argument",
      "mlr3 could not draw the folds of {.arg cv}."
    )
  }
  ids <- task$row_ids %||% seq_len(rows)
  folds <- lapply(seq_len(resampling$iters), function(fold) {
    lapply(list(train = resampling$train_set(fold), test = resampling$test_set(fold)), match, ids)
  })
  if (anyNA(folds, recursive = TRUE) || isTRUE(resampling$task_nrow != rows)) {
    stop_pfi(
      "argument",
      "{.arg cv} was instantiated on other rows than the {rows} of {.arg X}.",
      i = "Give its task as {.arg X}."
    )
  }
  check_folds(check_held_out(folds))
}

# The folds in a plain list of row numbers.
listed_folds <- function(cv, rows, task) {
  if (!is.null(task) && any(task$row_ids != seq_len(rows))) {
    stop_pfi(
      "argument",
      "The task's row ids are not 1 to {rows}, so {.arg cv} could hold ids or positions.",
      i = "Give an mlr3 resampling, such as {.code rsmp(\"custom\")}."
    )
  }
  # mlr3's partition() adds an empty `validation`.
  cv <- Filter(length, cv)
  folds <- if (names_sides(cv)) {
    sides <- lapply(cv, function(side) if (is.list(side)) side else list(side))
    if (length(unique(lengths(sides))) > 1) {
      stop_pfi("argument", "{.arg cv} must have as many {.field train} as {.field test} sets.")
    }
    lapply(seq_along(sides[[1]]), function(fold) lapply(sides, `[[`, fold))
  } else if (length(cv) > 0 && all(vapply(cv, names_sides, TRUE))) {
    cv
  } else if (is_partition(cv, rows)) {
    lapply(cv, function(test) list(test = test))
  } else {
    stop_pfi(
      "argument",
      "{.arg cv} must say whether it lists training rows or test rows.",
      i = "Give {.code cv = list(train = folds)} or {.code cv = list(test = folds)}.",
      i = "A bare list is taken as test rows only if it holds each of the {rows} rows once."
    )
  }
  check_folds(check_held_out(lapply(unname(folds), complete_fold, rows)))
}

names_sides <- function(value) {
  names <- names(value)
  is.list(value) && length(names) > 0 && all(names %in% c("train", "test")) && !anyDuplicated(names)
}

# The training sets of three or more folds overlap, and those of two give the same folds.
is_partition <- function(sets, rows) {
  all(vapply(sets, is.numeric, TRUE)) &&
    !any(grepl("^(train|test|valid|analysis|assess)[a-z_]*$", tolower(names(sets)))) &&
    length(sets) > 1 &&
    identical(sort(as.double(unlist(sets)), na.last = TRUE), as.double(seq_len(rows)))
}

# A fold with both sides. One that is not given is the rest of the `rows`.
complete_fold <- function(fold, rows) {
  fold <- lapply(fold, function(side) {
    if (!is.numeric(side) || anyNA(side) || any(side < 1 | side > rows | side != trunc(side))) {
      stop_pfi("argument", "{.arg cv} must list row numbers from 1 to {rows}.")
    }
    as.integer(side)
  })
  if (anyDuplicated(fold$test)) {
    stop_pfi("argument", "{.arg cv} must not list a test row twice in one fold.")
  }
  rest <- setdiff(seq_len(rows), fold[[1]])
  list(train = fold$train %||% rest, test = fold$test %||% rest)
}

check_held_out <- function(folds) {
  shared <- vapply(folds, function(fold) sum(fold$test %in% fold$train), 1)
  if (any(shared > 0)) {
    stop_pfi(
      "argument",
      "A fold must not test the rows that it trains on, but fold {which.max(shared)} has
       {max(shared)} of them."
    )
  }
  folds
}

check_folds <- function(folds) {
  is_small <- vapply(folds, function(fold) length(fold$test) < 2 || length(fold$train) < 1, TRUE)
  if (any(is_small)) {
    stop_pfi(
      "argument",
      "A fold must have training rows and at least two test rows, which fold {which.max(is_small)}
       lacks."
    )
  }
  folds
}
