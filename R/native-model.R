#' Describe a model to the native engines
#'
#' The `native` function of an [adapter][new_pfi_adapter] returns `native_additive()`,
#' [native_kernel()] or `native_trees()`, or calls `native_decline()`. pfi checks the description
#' against the model's own predictions before it relies on it.
#'
#' `native_additive()` is for a model whose `decision_function` is a weighted sum
#' of columns, or of products of them, plus anything else. `native_trees()` is for a sum of trees.
#' `native_check()` refuses damaged trees; call it from an adapter's `validate`.
#'
#' @section Tables of nodes:
#' With `format = "nodes"`, `trees` is a data frame with a row for each node. Each
#' tree's nodes stand together, with its root first.
#'
#' | Column | Holds |
#' |---|---|
#' | `tree` | A label for the node's tree |
#' | `left`, `right` | The children's positions within the tree; `NA` in a leaf |
#' | `column` | The position of the column that is split |
#' | `threshold` | Values up to this go left; `NA` for a split on categories |
#' | `categories` | Optional: a list of the codes that go left |
#' | `missing_left` | Optional: whether missing values go left |
#' | `value` | What a leaf adds to the score; a matrix if there are several scores |
#' | `weight` | Optional: a leaf's weight. Each sum of values is divided by the sum of weights |
#'
#' `"xgboost"` takes that library's UBJSON as raw bytes, and `"lightgbm"` its text.
#' `"ranger"`, `"randomForest"`, `"rfsrc"`, `"gbm"` and `"rpart"` take the arrays that
#' their adapters collect.
#'
#' @param coefficients A numeric vector with a weight for each column or term, or a
#'   matrix with a column for each score.
#' @param terms `NULL`, or a list with the positions of the columns that each term multiplies.
#' @param scores `function(X)`, giving the scores, if they are not the `decision_function`.
#'   It gets the rows' `offset` if it has that argument.
#' @param head `NULL`, or a stage between the scores and the link; see [native_layer()].
#' @param trees The trees, in the given `format`. It is evaluated only when needed.
#' @param format The name of a format.
#' @param columns The model's own columns, from `native_columns()`.
#' @param link The inverse link: a link name of [stats::family()], or `"exp"`, `"exp of minus"`,
#'   `"exp of minus exp"`, `"logistic"`, `"double logistic"`, nnet's `"clipped logistic"`,
#'   the unclipped `"plain probit"`, `"plain cloglog"` and
#'   `"loglog"`, `"step"`, `"softmax"`, or `"normalized logit"` (each class's logistic over their
#'   total). For trees, `NULL` is the one in the library's own file, or else the identity. Two
#'   classes need one score, which is about the second; more, or `"softmax"`, need one each.
#' @param start For a table of nodes, the number that each score starts from.
#' @param offset_replaces_start `TRUE` if an offset takes the place of the start.
#' @param values A list of vectors, computed from `X`. `NULL` is `X` itself.
#' @param expressions For each of `values`, an expression that names the columns of `X`
#'   which it follows. A bare name says that it holds that column unchanged.
#' @param lookups For each of `values`, `NULL` or the number that stands for each level.
#'   Other factors are read as their codes.
#' @param first_code The code of a factor's first level: 1 or 0.
#' @param elsewhere Expressions that the model also uses, outside these columns.
#'   The features that they name go through `predict()`.
#' @param absent The value of what a sparse matrix does not store.
#' @param model The result of `native_trees()`.
#' @param n_columns How many columns the trees may read.
#' @param survey `TRUE` to return the highest category code that each column must have
#'   held in training, had none of it been missing.
#' @param ... For `native_decline()`, text that is pasted into the reason. Otherwise
#'   nothing: later arguments go by name.
#' @return A description for an adapter to return. `native_check()` returns a
#'   numeric vector, which is empty without `survey`.
#' @examples
#' pfi_adapter.stump <- function(estimator, ...) {
#'   nodes <- data.frame(
#'     tree = 1, left = c(2, NA, NA), right = c(3, NA, NA), column = 1,
#'     threshold = estimator$cut, value = c(NA, estimator$means)
#'   )
#'   new_pfi_adapter(
#'     predict = function(estimator, X) estimator$means[1 + (X$wt > estimator$cut)],
#'     meaning = "mean",
#'     features = "wt",
#'     outcome = "mpg",
#'     native = function(estimator, X, method) native_trees(nodes)
#'   )
#' }
#' .S3method("pfi_adapter", "stump", pfi_adapter.stump)
#'
#' pfi_importance(structure(list(cut = 3, means = c(26, 17)), class = "stump"), mtcars)
#' @export
native_additive <- function(
  coefficients,
  columns = native_columns(),
  link = "identity",
  ...,
  terms = NULL,
  scores = NULL,
  head = NULL
) {
  check_no_dots(...)
  is_terms <- function(terms) {
    is.list(terms) &&
      length(terms) == NROW(coefficients) &&
      all(vapply(terms, is.numeric, TRUE)) &&
      are_positions(unlist(terms))
  }
  check_optional(list(terms = terms), is_terms, "a list of positions for each of `coefficients`")
  terms <- if (!is.null(terms)) lapply(terms, as.integer)
  new_separable("additive", coefficients, columns, link, scores, head, terms = terms)
}

new_separable <- function(kind, coefficients, columns, link, scores, head, ...) {
  coefficients <- as_doubles(coefficients, "coefficients")
  if (length(coefficients) == 0) {
    native_decline("the model has no terms")
  }
  check_optional(list(scores = scores), is.function, "a function")
  if (!is.null(head) && !(inherits(head, "pfi_native_head") && is.function(scores))) {
    stop_argument("head", "made by native_layer() or the like, and come with `scores`", head)
  }
  new_native(kind, columns, link, coefficients = coefficients, scores = scores, head = head, ...)
}

are_positions <- function(values) {
  isTRUE(all(values >= 1 & values <= .Machine$integer.max & values == trunc(values)))
}

as_doubles <- function(values, arg) {
  if (!is.numeric(values)) {
    stop_argument(arg, "numeric", values)
  }
  storage.mode(values) <- "double"
  values
}

#' @rdname native_additive
#' @export
native_trees <- function(
  trees,
  format = "nodes",
  columns = native_columns(),
  link = NULL,
  ...,
  start = 0,
  offset_replaces_start = FALSE
) {
  check_no_dots(...)
  formats <- c("nodes", "xgboost", "lightgbm", "ranger", "randomForest", "rfsrc", "gbm", "rpart")
  check_choice(format, "format", formats)
  check_flag(offset_replaces_start, "offset_replaces_start")
  new_native(
    "trees",
    columns,
    link,
    format = format,
    export = function() if (format == "nodes") node_arrays(trees, start, link) else trees,
    offset_replaces_start = offset_replaces_start
  )
}

new_native <- function(kind, columns, link, ...) {
  check_made_by(columns, "columns", "native_columns")
  check_optional(list(link = link), rlang::is_string, "the name of a link")
  model <- list(kind = kind, columns = columns, link = link, ...)
  structure(model, class = "pfi_native_model")
}

node_arrays <- function(nodes, start, link) {
  needed <- c("tree", "left", "right", "column", "threshold", "value")
  if (!is.data.frame(nodes) || !all(needed %in% names(nodes)) || !is.numeric(start)) {
    stop_argument("trees", paste("a data frame with the columns", toString(needed)), nodes)
  }
  if (!is.null(nodes[["weight"]]) && (!is.null(link) || any(start != 0))) {
    stop_pfi("argument", "Trees with a {.field weight} take no {.arg link} or {.arg start}.")
  }
  # Few nodes split on categories, and a forest may have millions.
  categories <- rep(list(integer()), length(nodes[["categories"]]))
  listed <- lengths(nodes[["categories"]]) > 0
  categories[listed] <- lapply(nodes[["categories"]][listed], as.integer)
  list(
    sizes = rle(as.integer(vctrs::vec_group_id(nodes$tree)))$lengths,
    left = as.integer(nodes$left),
    right = as.integer(nodes$right),
    columns = as.integer(nodes$column),
    thresholds = as.double(nodes$threshold),
    missing_goes_left = as.logical(nodes[["missing_left"]] %||% logical(nrow(nodes))),
    categories = categories,
    values = as.double(nodes$value),
    starts = rep_len(as.double(start), NCOL(nodes$value)),
    weights = as.double(nodes[["weight"]])
  )
}

#' @rdname native_additive
#' @export
native_columns <- function(
  values = NULL,
  expressions = NULL,
  ...,
  lookups = NULL,
  first_code = 1,
  elsewhere = NULL,
  absent = 0
) {
  check_no_dots(...)
  lists <- list(
    values = values,
    expressions = expressions,
    lookups = lookups,
    elsewhere = elsewhere
  )
  check_optional(lists, is.list, "a list")
  if (length(values) != length(expressions)) {
    stop_argument("expressions", "a list as long as `values`", expressions)
  }
  check_count(first_code, "first_code", 0, 1)
  columns <- c(lists, list(first_code = first_code, absent = as.double(absent)))
  structure(columns, class = "pfi_native_columns")
}

#' @rdname native_additive
#' @export
native_decline <- function(...) {
  stop(declined(paste0(...)))
}

#' @rdname native_additive
#' @export
native_check <- function(model, n_columns, survey = FALSE) {
  check_flag(survey, "survey")
  if (!inherits(model, "pfi_native_model") || model$kind != "trees") {
    stop_argument("model", "made by native_trees()", model)
  }
  check_count(n_columns, "n_columns", lowest = 0)
  tryCatch(
    from_core(core_check_trees(core_trees(model), n_columns, survey, core_control(NULL))),
    pfi_declined = function(error) {
      stop_pfi("model", "{.arg estimator} is damaged: {conditionMessage(error)}.")
    }
  )
}

# A tree model as the core reads it, with each row's `offset` (or NULL).
core_trees <- function(model, offset = NULL) {
  c(
    model[c("kind", "format", "offset_replaces_start")],
    list(trees = model$export(), offset = offset)
  )
}
