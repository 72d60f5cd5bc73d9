# Lines a bagged forest up with its training data.

# What a forest recorded in training:
# * `counts`: the in-bag counts, as a list of vectors or matrices, for `trees` and `rows`.
# * `loss`: the library's own loss for importance.
# * `matches`: `function(scores, y)`: whether out-of-bag `scores` and `y` are as recorded.
read_bag <- function(forest, name) {
  if (!inherits(forest, c("ranger", "randomForest"))) {
    stop_argument("forest", "a ranger or randomForest forest", forest)
  }
  require_forest(forest, if (inherits(forest, "ranger")) "write.forest" else "keep.forest")
  counts <- forest[["inbag.counts"]] %||% if (!is.null(forest[["inbag"]])) list(forest[["inbag"]])
  if (is.null(counts)) {
    stop_pfi(
      "model",
      "{.fn {name}} needs the forest's in-bag counts: grow it with {.code keep.inbag = TRUE}."
    )
  }
  c(
    list(counts = counts, trees = length(counts) * NCOL(counts[[1]]), rows = NROW(counts[[1]])),
    if (inherits(forest, "ranger")) ranger_bag(forest) else random_forest_bag(forest)
  )
}

ranger_bag <- function(forest) {
  recorded <- forest$predictions
  classes <- ranger_classes(forest$forest)
  kernel <- switch(forest$treetype, Regression = "mse", Classification = "error_rate", "shortfall")
  matches <- function(scores, y) {
    if (length(recorded) == 0) {
      return(TRUE)
    }
    if (kernel == "mse") {
      return(
        agrees(scores, recorded) &&
          agrees(mean((y - recorded)^2, na.rm = TRUE), forest$prediction.error)
      )
    }
    shares <- if (NCOL(scores) == 1) cbind(1 - scores, scores) else scores
    if (kernel == "shortfall") {
      shortfall <- mean((1 - shares[cbind(seq_along(y), y + 1)])^2, na.rm = TRUE)
      return(agrees(shortfall, forest$prediction.error))
    }
    # Ties were broken at random, so the recorded class only has to be among the most voted.
    chosen <- match(as.character(recorded), classes)
    most <- shares[cbind(seq_along(y), max.col(shares, "first"))]
    agrees(shares[cbind(seq_along(y), chosen)], most) &&
      agrees(mean(chosen != y + 1, na.rm = TRUE), forest$prediction.error)
  }
  loss <- if (kernel == "shortfall") {
    replace(builtin_loss("brier"), c("name", "kernel"), kernel)
  } else {
    builtin_loss(kernel)
  }
  list(loss = loss, matches = matches)
}

random_forest_bag <- function(forest) {
  if (is.null(forest$classes)) {
    return(list(loss = builtin_loss("mse"), matches = function(scores, y) {
      # The library records predictions with the bias corrected about the mean.
      correction <- forest$coefs %||% 0:1
      corrected <- mean(y) + correction[1] + correction[2] * (scores - mean(y))
      agrees(corrected, forest$predicted) && agrees(y, forest$y)
    }))
  }
  list(loss = builtin_loss("error_rate"), matches = function(scores, y) {
    shares <- unclass(forest$votes) / rowSums(forest$votes)
    agrees(scores, if (NCOL(scores) == 1) shares[, 2] else shares) &&
      agrees(y + 1, as.integer(forest$y))
  })
}

# Rows that no tree left out are missing on one side or the other.
agrees <- function(actual, recorded) {
  known <- !is.na(actual) & !is.na(recorded)
  any(known) && same_predictions(as.vector(actual[known]), as.vector(recorded[known]), 1e-8)
}

# The parts of `new_problem()` that need no prediction, with the forest's `bag` and native `model`.
bagged_problem <- function(object, request) {
  forest <- object$estimator
  bag <- read_bag(forest, object$name)
  adapter <- load_adapter(forest)
  outcome <- resolve_outcome(request$y, request$X, adapter)
  problem <- new_view(object, adapter, request$X, outcome$columns)
  usable <- !is.na(outcome$values)
  if (sum(usable) != bag$rows) {
    # The forest may have been grown under na.omit.
    usable <- usable & complete_rows(problem$data, problem$inputs)
  }
  if (sum(usable) != bag$rows) {
    stop_pfi(
      "training_data",
      "{.arg X} must be the forest's training data, which had {bag$rows} rows, not
       {nrow(request$X)}."
    )
  }
  problem$rows <- which(usable)
  problem$dropped <- sum(!usable)
  inform_dropped(problem$dropped, length(usable))
  if (!all(usable)) {
    problem$data <- take_rows(problem$data, problem$rows)
  }
  problem$model <- from_bagged(or_decline(adapter$native(forest, problem, "predict")), identity)
  classes <- adapter$classes
  y <- unlabel(outcome$values)[problem$rows]
  truth <- if (is.null(classes)) as.double(y) else class_codes(as_labels(y, classes), classes)
  if (!is.null(classes) && any(truth == length(classes))) {
    stop_pfi("class", "{.arg y} must hold the forest's classes, {.val {classes}}.")
  }
  problem$target <- list(
    classes = classes,
    truth = list(truth),
    y = list(y),
    form = if (is.null(classes)) "value" else "probability"
  )
  c(problem, list(bag = bag, adapter = adapter, seed = request$seed))
}

# There is no other engine to fall back on.
from_bagged <- function(outcome, unwrap = from_core) {
  tryCatch(unwrap(outcome), pfi_declined = function(error) {
    stop_pfi("model", "This forest cannot be scored out of bag: {conditionMessage(error)}.")
  })
}

bagged_engine <- function(problem, groups) {
  columns <- problem$model$columns
  if (any(unlist(groups) %in% columns$tangled)) {
    stop_pfi("model", "The forest's terms must each use one column of {.arg X}.")
  }
  c(
    core_columns(columns),
    group_members(columns, groups, ncol(problem$data)),
    # Single trees are scored, so a correction of the forest's bias does not apply.
    list(
      trees = replace(problem$model$trees(), "correction", list(c(0, 1))),
      in_bag = core_columns(new_columns(problem$bag$counts, seq_len(problem$bag$trees)))
    )
  )
}

bagged_loss <- function(loss, problem) {
  rows <- length(problem$rows)
  classes <- length(problem$target$classes)
  bind_losses(
    list(loss),
    problem$target,
    "predict",
    matrix(0, rows, if (classes > 2) classes else 1),
    NULL
  )[[1]]
}

check_training_data <- function(problem, scores) {
  y <- problem$target$truth[[1]]
  if (!problem$bag$matches(drop(matrix(scores, length(y))), y)) {
    stop_pfi(
      "training_data",
      "{.arg X} and {.arg y} must be the forest's training data, with the rows in the same order.",
      i = "They do not give the out-of-bag predictions and error that the forest recorded."
    )
  }
}
