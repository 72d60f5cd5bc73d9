# Class labels, and the step from scores to classes.

# TRUE and 1, and FALSE and 0, name the same class.
plain_label <- function(labels) {
  replace(replace(labels, labels %in% "TRUE", "1"), labels %in% "FALSE", "0")
}

# Each label's class, counted from 0; one past the last for a label that is none of `classes`.
class_codes <- function(labels, classes) {
  labels <- as.factor(labels)
  codes <- match(plain_label(levels(labels)), plain_label(classes), length(classes) + 1L) - 1
  codes[labels]
}

# The labels of `count` classes that a model knows only as 0, 1, ...
code_labels <- function(count) {
  as.character(seq_len(count) - 1)
}

# The class whose score over its cutoff is highest; the first in a tie, where libraries draw at
# random. A single score is the second class's probability.
top_class <- function(scores, classes, cutoffs = NULL) {
  if (NCOL(scores) == 1) {
    scores <- cbind(1 - as.vector(scores), as.vector(scores))
  } else if (all(classes %in% colnames(scores)) && !identical(colnames(scores), classes)) {
    scores <- scores[, match(classes, colnames(scores)), drop = FALSE]
  }
  if (!is.null(cutoffs)) {
    scores <- scores / rep(cutoffs, each = nrow(scores))
  }
  # The margin is the core's, so that rounding cannot pick the class.
  codes <- max.col(scores - rep(1e-12 * seq_len(ncol(scores)), each = nrow(scores)), "first")
  vctrs::new_factor(as.integer(codes), classes)
}

inverse_links <- list(
  identity = identity,
  exp = exp,
  step = function(scores) (scores > 0) + 0,
  logistic = function(scores) 1 / (1 + exp(-scores)),
  "double logistic" = function(scores) 1 / (1 + exp(-2 * scores)),
  softmax = function(scores) {
    odds <- exp(scores - scores[cbind(seq_len(nrow(scores)), max.col(scores, "first"))])
    odds / rowSums(odds)
  }
)

factor_prototype <- function(levels, ordered = FALSE) {
  structure(integer(), levels = as.character(levels), class = c(if (ordered) "ordered", "factor"))
}

is_categorical <- function(values) {
  is_text_like(values) || is.logical(values)
}

is_text_like <- function(values) is.factor(values) || is.character(values)
