# A target lines one output of a model up with the outcome:
# * `task`: "numbers", "classes", "survival", or "censored" for a Surv that no built-in loss reads.
# * `meaning`: what the prediction is, now one of the declared meanings, or "columns" for a
#   matrix that only the user's loss can read.
# * `truth`: a list with one numeric vector for each outcome; classes count from 0.
# * `y`: the same as losses written in R receive it.
# * `precision`: the model's.
# * `shape`: the type and width that every prediction must have.
# * `order`: the prediction's columns to use, by name, or NULL for all as they come.
# * `outcomes`: the names of several outcomes. `quantiles`: the levels of the columns.
# * `classes`: the labels in the model's order. `levels`: the same in the order of `y`.
# * `assumption`: a sentence, if the classes had to be taken in order.
# * `events`, `starts`, `strata`: the rest of a survival outcome. `labels`: the names of "columns".
new_target <- function(
  task,
  meaning,
  prediction,
  truth,
  y = truth,
  precision = "double",
  order = NULL,
  outcomes = NULL,
  quantiles = NULL,
  assumption = NULL,
  classes = NULL,
  levels = NULL,
  events = NULL,
  starts = NULL,
  strata = NULL,
  labels = NULL
) {
  fields <- as.list(environment())
  c(fields[names(fields) != "prediction"], list(shape = prediction_shape(prediction)))
}

prediction_shape <- function(prediction) {
  c(is.factor(prediction), NCOL(prediction))
}

# A prediction in the form that the core reads: a numeric vector, output after output.
encode_prediction <- function(prediction, target) {
  if (!identical(prediction_shape(prediction), target$shape)) {
    stop_pfi(
      "prediction",
      "The model's predictions changed in type or width between calls, to {describe(prediction)}."
    )
  }
  if (target$meaning == "class") {
    return(class_codes(prediction, target$classes))
  }
  if (!is.null(target$order) && !identical(colnames(prediction), target$order)) {
    prediction <- prediction[, match(target$order, colnames(prediction))]
  }
  prediction
}

# The `outputs` among the core's `values`, as a loss written in R receives them.
decode_prediction <- function(values, target, outputs, as_matrix) {
  rows <- length(target$truth[[1]])
  classes <- target$classes
  if (is.null(classes)) {
    picked <- matrix(values, rows)[, outputs, drop = FALSE]
    if (target$meaning == "columns") {
      colnames(picked) <- target$labels
    }
    return(if (target$meaning == "survival") picked else drop(picked))
  }
  if (target$meaning == "class") {
    if (!is.factor(target$y[[1]])) {
      return(as.double(plain_label(classes))[values + 1])
    }
    labels <- c(classes, if (any(values == length(classes))) "(other)")
    return(vctrs::new_factor(as.integer(values) + 1L, labels))
  }
  if (length(outputs) == 1 && !as_matrix) {
    return(values[(outputs - 1) * rows + seq_len(rows)])
  }
  if (length(values) == rows) {
    values <- c(1 - values, values)
  }
  matrix(values, rows, dimnames = list(NULL, classes))
}

# Each row's class, as a factor; NULL for other targets.
target_classes <- function(target) {
  if (!is.null(target$classes)) {
    vctrs::new_factor(as.integer(target$truth[[1]]) + 1L, target$classes)
  }
}
