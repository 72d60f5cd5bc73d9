# Pieces that adapters build their prediction methods from.

# A method that calls `predict()` with these further arguments.
predicts <- function(...) {
  arguments <- list(...)
  function(estimator, X) {
    eval(rlang::call2(stats::predict, quote(estimator), quote(X), !!!arguments))
  }
}

# The fields of a model whose `response` method gives probabilities if it has `classes`.
response_methods <- function(response, link, classes) {
  list(
    predict = response,
    predict_proba = if (!is.null(classes)) response,
    decision_function = link,
    classes = classes
  )
}

# The fields of a classifier that knows its classes only as 0 to `count` - 1.
coded_classes <- function(count) {
  list(classes = as.character(seq_len(count) - 1), labelled = FALSE)
}

# The same, unless the model kept its `labels`.
labelled_classes <- function(labels, count) {
  if (is.null(labels)) coded_classes(count) else list(classes = labels)
}

# The class with the highest score; the first in a tie, where libraries draw at random.
top_class <- function(scores, classes) {
  if (NCOL(scores) == 1) {
    scores <- cbind(1 - as.vector(scores), as.vector(scores))
  }
  # The margin is the core's, so that rounding cannot pick the class.
  codes <- max.col(scores - rep(1e-12 * seq_len(ncol(scores)), each = nrow(scores)), "first")
  vctrs::new_factor(as.integer(codes), classes)
}

# The fields of a classifier with the given `probabilities` method.
probability_methods <- function(probabilities, classes) {
  force(classes)
  list(
    predict = function(estimator, X) {
      scores <- probabilities(estimator, X)
      top_class(scores, if (NCOL(scores) > 1) colnames(scores) %||% classes else classes)
    },
    predict_proba = probabilities,
    classes = classes
  )
}

inverse_links <- list(
  identity = identity,
  exp = exp,
  logistic = function(scores) 1 / (1 + exp(-scores)),
  "double logistic" = function(scores) 1 / (1 + exp(-2 * scores)),
  softmax = function(scores) {
    odds <- exp(scores - scores[cbind(seq_len(nrow(scores)), max.col(scores, "first"))])
    odds / rowSums(odds)
  }
)
