# What ranger and randomForest share.

require_forest <- function(estimator, argument) {
  if (is.null(estimator$forest) || identical(estimator$type, "unsupervised")) {
    stop_pfi(
      "model",
      "The model must hold a supervised forest: fit it with an outcome and
       {.code {argument} = TRUE}."
    )
  }
}

require_counts <- function(counts) {
  if (is.null(counts)) {
    stop_pfi(
      "model",
      "Scoring out of bag needs the forest's in-bag counts: grow it with {.code keep.inbag = TRUE}."
    )
  }
}

# Rows that no tree left out are missing on one side or the other.
agrees <- function(actual, recorded) {
  known <- !is.na(actual) & !is.na(recorded)
  any(known) && same_predictions(as.vector(actual[known]), as.vector(recorded[known]), 1e-8)
}

ranger_classes <- function(forest) {
  codes <- sort(forest$class.values)
  if (length(codes) > 0) forest$levels[codes] %||% as.character(codes)
}
