# Turns the `cv` argument into a list of folds, each with the `train` and `test` rows.

# `classes` (or NULL) are spread evenly over drawn folds, and `groups` (or NULL) kept whole.
make_folds <- function(cv, rows, classes, groups, seed) {
  if (inherits(cv, "rset")) {
    return(rsample_folds(cv, rows))
  }
  if (is.numeric(cv) && length(cv) == 1) {
    check_count(cv, "cv", 2, if (is.null(groups)) rows %/% 2 else vctrs::vec_unique_count(groups))
    start_stream(seed, purpose = 2)
    cv <- if (is.null(groups)) draw_folds(cv, rows, classes) else draw_group_folds(cv, groups)
  }
  if (!is.atomic(cv) || length(cv) != rows || anyNA(cv) || length(unique(cv)) < 2) {
    stop_argument("cv", "a count, an rsample object, or labels of several folds for all rows", cv)
  }
  lapply(unname(split(seq_len(rows), cv, drop = TRUE)), function(test) {
    list(train = seq_len(rows)[-test], test = test)
  })
}

draw_folds <- function(count, rows, classes) {
  shuffled <- sample.int(rows)
  # Classes go by first appearance, so that their labels and level order do not matter.
  dealt <- if (is.null(classes)) {
    shuffled
  } else {
    shuffled[order(vctrs::vec_group_id(classes)[shuffled])]
  }
  replace(integer(rows), dealt, rep_len(seq_len(count), rows))
}

# The largest groups go first, each to the fold that is smallest so far.
draw_group_folds <- function(count, groups) {
  codes <- vctrs::vec_group_id(groups)
  sizes <- tabulate(codes)
  filled <- numeric(count)
  fold_of <- integer(length(sizes))
  for (group in order(-sizes, stats::runif(length(sizes)))) {
    fold_of[group] <- which.min(filled)
    filled[fold_of[group]] <- filled[fold_of[group]] + sizes[group]
  }
  fold_of[codes]
}

rsample_folds <- function(cv, rows) {
  loadNamespace("rsample")
  splits <- Filter(function(split) !inherits(split, "apparent_split"), cv$splits)
  if (length(splits) < 2 || nrow(splits[[1]]$data) != rows) {
    stop_pfi("argument", "{.arg cv} must hold at least two splits of the {rows} rows of {.arg X}.")
  }
  lapply(splits, function(split) {
    list(
      train = as.integer(split, data = "analysis"),
      test = as.integer(split, data = "assessment")
    )
  })
}
