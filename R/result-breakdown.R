#' Break a result down
#'
#' These read what a result already holds; nothing is computed again. They follow
#' subsetting, so `importance_by_row(result[1, ])` gives one feature.
#'
#' A row's value is the mean rise in its own loss. For `"rmse"` and `"r2"` that
#' is its squared error, and for accuracies its chance of being misclassified.
#' Rows and groups need `keep_rows = TRUE` in [importance()], except that the
#' results of [MDA()] always have their classes.
#'
#' @param result A [pfi_result].
#' @param by A vector with a group for each row of `X`. The default is the class.
#' @return A data frame with the result's `feature` and `loss`, a column
#'   `permutation`, `fold`, `row` (in `X`) or `group`, and `importance`. Groups also
#'   have a `std_error` and a 95% interval.
#' @examples
#' model <- glm(factor(am) ~ wt + hp, binomial, mtcars)
#' result <- pfi_importance(model, mtcars, keep_rows = TRUE)
#' head(importance_by_permutation(result))
#' importance_by_group(result)
#' importance_by_group(result, mtcars$cyl)
#' @export
importance_by_permutation <- function(result) {
  values <- detail(
    result,
    "by_permutation",
    "It is exact, or its method draws no permutations of the rows."
  )
  long_form(result, values, list(permutation = seq_len(nrow(values))))
}

#' @rdname importance_by_permutation
#' @export
importance_by_fold <- function(result) {
  values <- detail(result, "by_fold", "Use {.fn importance_cv}.")
  long_form(result, values, list(fold = seq_len(nrow(values))))
}

#' @rdname importance_by_permutation
#' @export
importance_by_row <- function(result) {
  long_form(result, row_values(result), result_info(result)$rows["row"])
}

#' @rdname importance_by_permutation
#' @export
importance_by_group <- function(result, by = NULL) {
  info <- result_info(result)
  if (is.null(by) && !is.null(info$by_class)) {
    classes <- rownames(info$by_class$importance)
    own <- lapply(info$by_class, function(values) values[, result_positions(result), drop = FALSE])
    return(group_table(result, own, factor(classes, classes)))
  }
  values <- row_values(result)
  rows <- info$rows
  if (is.null(by) && is.null(rows[["class"]])) {
    stop_pfi("argument", "{.arg by} is missing, and the outcome has no classes.")
  }
  if (!is.null(by) && (!is.atomic(by) || length(by) != info$n_given)) {
    stop_argument("by", paste("a vector with a value for each of", info$n_given, "rows"), by)
  }
  groups <- factor(if (is.null(by)) rows$class else by[rows$row], exclude = NULL)
  has_errors <- !is.null(info$by_donor) && info$no_interval != "training"
  estimates <- group_estimates(
    values,
    if (has_errors) detail(result, "by_donor"),
    groups,
    rows[["weight"]] %||% rep(1, nrow(rows)),
    rows[["cluster"]],
    isTRUE(info$refits)
  )
  group_table(result, estimates, sort(unique(groups)))
}

group_table <- function(result, estimates, groups) {
  intervals <- interval_columns(lapply(estimates, as.vector), result_info(result))
  vctrs::vec_cbind(long_form(result, estimates$importance, list(group = groups)), !!!intervals)
}

row_values <- function(result) {
  detail(result, "by_row", "Set {.code keep_rows = TRUE} in {.fn importance}.")
}

# The matrix that a result keeps under `name`, with a column for each of its present rows.
detail <- function(result, name, hint = NULL) {
  values <- result_info(result)[[name]]
  if (NROW(values) == 0) {
    stop_pfi("detail", "{.arg result} has no values {chartr('_', ' ', name)}.", i = hint)
  }
  values[, result_positions(result), drop = FALSE]
}

# `values` as a data frame; `labels` holds the column that names its rows.
long_form <- function(result, values, labels) {
  keys <- lapply(.subset(result, intersect(key_columns, names(result))), rep, each = nrow(values))
  values[is.nan(values)] <- NA
  vctrs::new_data_frame(c(
    keys,
    lapply(labels, rep, ncol(values)),
    list(importance = as.vector(values))
  ))
}
