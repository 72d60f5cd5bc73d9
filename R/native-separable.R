#' Describe a kernel machine, or a stage after the scores
#'
#' `native_kernel()` is for a model whose scores are weighted sums of a kernel between the row and
#' some vectors, plus anything else. The kernel is `exp(-gamma * sum((x - s)^2))` or, with a
#' `degree`, `(gamma * sum(x * s) + constant)^degree`.
#'
#' A `head` comes between the scores and the inverse link:
#'
#' * `native_layer()` is a network's hidden layer. The first scores feed logistic units, which are
#'   0 below -15 and 1 above 15, as nnet's are. Any further scores are added to one output each.
#' * `native_pairs()` combines one score for each pair of classes (1, 2), (1, 3), ..., (2, 3), ...,
#'   which is positive if the first of them wins.
#' * `native_cumulative()` turns one score into the probabilities of ordered classes. Its own `link`
#'   of the score plus the k-th of `cuts` is the probability of the first k classes.
#'
#' @inheritParams native_additive
#' @param vectors A numeric matrix with a row for each vector, and a column for each of `columns`.
#' @param coefficients A numeric vector with a weight for each vector, or a matrix with a column for
#'   each score.
#' @param ... Nothing: later arguments go by name.
#' @param gamma,degree,constant The kernel's parameters. `degree` is a count or `NULL`.
#' @param center,scale For each column: `x` is its value minus `center`, over `scale`.
#' @param weights A numeric matrix with a column for each output: its bias, and then its weight for
#'   each unit.
#' @param rule `"votes"` picks the first class with the most wins. `"libsvm"` and `"kernlab"` couple
#'   the pairs' probabilities as those libraries do.
#' @param outputs For each class, its position among the adapter's `classes`.
#' @param slopes,intercepts For each pair: the first class has the probability
#'   `1 / (1 + exp(slope * score + intercept))`.
#' @param cuts A number for each of two or more boundaries between classes.
#' @param upper `TRUE` if the link gives the probability of the classes after a cut instead.
#' @return `native_kernel()` returns a description for an adapter to return. The others return a
#'   `head` for it, or for [native_additive()].
#' @examples
#' pfi_adapter.bumps <- function(estimator, ...) {
#'   new_pfi_adapter(
#'     predict = function(estimator, X) {
#'       distances <- outer(X$wt, estimator$centres, "-")
#'       drop(exp(-distances^2) %*% estimator$heights)
#'     },
#'     meaning = "mean",
#'     features = "wt",
#'     outcome = "mpg",
#'     native = function(estimator, X, method) {
#'       native_kernel(cbind(estimator$centres), estimator$heights, gamma = 1)
#'     }
#'   )
#' }
#' .S3method("pfi_adapter", "bumps", pfi_adapter.bumps)
#'
#' bumps <- structure(list(centres = c(2, 3.5, 5), heights = c(27, 14, 11)), class = "bumps")
#' pfi_importance(bumps, mtcars)
#' @export
native_kernel <- function(
  vectors,
  coefficients,
  columns = native_columns(),
  link = "identity",
  ...,
  gamma,
  degree = NULL,
  constant = 0,
  center = 0,
  scale = 1,
  scores = NULL,
  head = NULL
) {
  check_no_dots(...)
  vectors <- as_doubles(vectors, "vectors")
  if (!is.matrix(vectors) || nrow(vectors) != NROW(coefficients)) {
    stop_argument("vectors", "a matrix with a row for each of `coefficients`", vectors)
  }
  check_between(if (!missing(gamma)) gamma, "gamma", 0, Inf)
  if (!is.null(degree)) {
    check_count(degree, "degree")
  }
  if (!is_number(constant)) {
    stop_argument("constant", "a number", constant)
  }
  by_column <- function(values, arg) {
    if (!length(values) %in% c(1, ncol(vectors))) {
      stop_argument(arg, "one number, or one for each column of `vectors`", values)
    }
    rep_len(as_doubles(values, arg), ncol(vectors))
  }
  new_separable(
    "kernel",
    coefficients,
    columns,
    link,
    scores,
    head,
    vectors = vectors,
    gamma = gamma,
    degree = degree,
    constant = constant,
    center = by_column(center, "center"),
    scale = by_column(scale, "scale")
  )
}

#' @rdname native_kernel
#' @export
native_layer <- function(weights) {
  weights <- as.matrix(as_doubles(weights, "weights"))
  if (length(weights) == 0) {
    stop_argument("weights", "a matrix with a bias for each output", weights)
  }
  head <- list(kind = "layer", weights = columns_at(weights, seq_len(ncol(weights))))
  structure(head, class = "pfi_native_head")
}

#' @rdname native_kernel
#' @export
native_pairs <- function(rule, outputs, slopes = numeric(), intercepts = numeric()) {
  check_choice(rule, "rule", c("votes", "libsvm", "kernlab"))
  if (!is.numeric(outputs) || length(outputs) < 2 || !setequal(outputs, seq_along(outputs))) {
    stop_argument("outputs", "a position for each class", outputs)
  }
  by_pair <- function(values, arg) {
    if (length(values) != if (rule == "votes") 0 else choose(length(outputs), 2)) {
      stop_argument(arg, "a number for each pair of classes, or empty for votes", values)
    }
    as_doubles(values, arg)
  }
  head <- list(
    kind = rule,
    outputs = as.integer(outputs),
    slopes = by_pair(slopes, "slopes"),
    intercepts = by_pair(intercepts, "intercepts")
  )
  structure(head, class = "pfi_native_head")
}

#' @rdname native_kernel
#' @export
native_cumulative <- function(cuts, link = "logistic", upper = FALSE) {
  check_flag(upper, "upper")
  if (!rlang::is_string(link)) {
    stop_argument("link", "the name of a link", link)
  }
  cuts <- as_doubles(cuts, "cuts")
  if (length(cuts) < 2 || anyNA(cuts) || is.unsorted(if (upper) -cuts else cuts)) {
    stop_argument("cuts", "two or more numbers that rise, or with `upper` fall", cuts)
  }
  head <- list(kind = "cumulative", cuts = cuts, link = link, upper = upper)
  structure(head, class = "pfi_native_head")
}
