# Reads an mlr3 measure. It is stored as the `measure` and, once known, the `positive` class.

# The measures that the core computes: each one's `kernel`, and the built-in loss that it is `like`.
mlr3_kernels <- local({
  plain <- function(kernel, like = kernel) list(kernel = kernel, like = like)
  binary <- function(kernel, like = "f1") {
    list(kernel = kernel, like = like, estimator = "binary", event_level = "first")
  }
  list(
    regr.mse = plain("mse"),
    regr.rmse = plain("rmse"),
    regr.mae = plain("mae"),
    regr.rsq = plain("r2"),
    regr.pinball = plain("pinball"),
    classif.ce = plain("error_rate"),
    classif.acc = plain("accuracy"),
    classif.bacc = plain("balanced_accuracy"),
    classif.mcc = plain("mcc", "f1"),
    classif.bbrier = binary("brier", "brier"),
    classif.auc = binary("roc_auc", "auc"),
    classif.fbeta = binary("f_meas"),
    classif.precision = binary("precision"),
    classif.ppv = binary("precision"),
    classif.npv = binary("npv"),
    classif.recall = binary("recall"),
    classif.sensitivity = binary("recall"),
    classif.tpr = binary("recall"),
    classif.specificity = binary("specificity"),
    classif.tnr = binary("specificity")
  )
})

# Means over rows that differ from the core's in a clip or a factor. Their rows give intervals.
mlr3_row_losses <- list(
  regr.mape = function(y, prediction, weights) abs((y - prediction) / y),
  classif.logloss = function(y, prediction, weights) {
    -log(pmin(pmax(prediction[cbind(seq_along(y), as.integer(y))], 1e-15), 1 - 1e-15))
  },
  classif.mbrier = function(y, prediction, weights) {
    rowSums((prediction - (col(prediction) == as.integer(y)))^2)
  }
)

store_measure <- function(measure) {
  loadNamespace("mlr3")
  fault <- if (!isTRUE(measure$task_type %in% c("classif", "regr"))) {
    "is not one of classification or regression"
  } else if (any(grepl("^requires_", measure$properties))) {
    "needs more than the predictions"
  } else if (is.na(measure$minimize)) {
    "does not say whether lower is better"
  } else if (!identical(measure$predict_sets, "test")) {
    "is not about the test rows"
  } else if (!measure$predict_type %in% c("response", "prob") && is.null(measure_kernel(measure))) {
    paste("needs predictions of type", measure$predict_type)
  }
  if (!is.null(fault)) {
    stop_pfi("loss", "The measure {.val {measure$id}} cannot be a loss: it {fault}.")
  }
  list(measure = measure$clone(deep = TRUE))
}

# The `stored` losses, about the `positive` class unless they have one. yardstick's metrics keep
# their own rule, and so do pfi's losses if `measures_only`.
with_positive <- function(stored, positive, measures_only = FALSE) {
  lapply(stored, function(one) {
    if (is.list(one) && (!measures_only || !is.null(one[["measure"]]))) {
      one$positive <- one[["positive"]] %||% positive
    }
    one
  })
}

# The key of one of mlr3's own measures, whatever its id; "" for any other.
measure_key <- function(measure) {
  own <- c("RegrSimple", "ClassifSimple", "BinarySimple", "RSQ", "RegrRSQ", "RegrPinball")
  # The core cannot be told to ignore the weights for one loss.
  is_own <- class(measure)[1] %in% paste0("Measure", own) && !ignores_weights(measure)
  if (is_own) sub("^mlr3::mlr_measures_", "", measure$man) else ""
}

ignores_weights <- function(measure) {
  identical(measure$use_weights, "ignore")
}

measure_kernel <- function(measure) {
  mlr3_kernels[[measure_key(measure)]]
}

# An mlr3 `measure` as a loss. Without a `positive` class, that is the first level of `y`.
mlr3_loss <- function(measure, positive) {
  known <- measure_kernel(measure)
  if (is.null(known)) {
    return(measure_in_r(measure, positive))
  }
  values <- measure$param_set$values
  loss <- builtin_loss(known$kernel, values$alpha, name = measure$id, like = known$like)
  c(
    loss,
    known[setdiff(names(known), c("kernel", "like"))],
    beta = if (known$kernel == "f_meas") values$beta %||% 1,
    # mlr3's weighted R squared is around the unweighted mean.
    if (known$kernel == "r2") list(if_weighted = measure_in_r(measure, positive))
  )
}

measure_in_r <- function(measure, positive) {
  is_classif <- measure$task_type == "classif"
  wants_shares <- measure$predict_type == "prob"
  like <- if (!is_classif) {
    "mse"
  } else if (wants_shares) {
    "log_loss"
  } else {
    "accuracy"
  }
  score <- function(y, prediction, weights) {
    parts <- if (is_classif) {
      classif_parts(y, prediction, positive)
    } else {
      list(truth = y, response = prediction)
    }
    parts$weights <- weights
    new_prediction <- if (is_classif) mlr3::PredictionClassif$new else mlr3::PredictionRegr$new
    measure$score(do.call(new_prediction, c(parts, list(row_ids = seq_along(y), check = FALSE))))
  }
  foreign_loss(
    measure$id,
    mlr3_row_losses[[measure_key(measure)]] %||% score,
    loss_kinds[[like]],
    !measure$minimize,
    takes_weights = "weights" %in% measure$properties || ignores_weights(measure),
    by_levels = is_classif,
    may_rank = wants_shares
  )
}

# The parts of an mlr3 prediction, whose measures take the first class as positive.
classif_parts <- function(y, prediction, positive) {
  classes <- union(intersect(positive, levels(y)), levels(y))
  truth <- factor(y, classes)
  if (is.factor(prediction)) {
    list(truth = truth, response = factor(prediction, classes))
  } else {
    list(truth = truth, prob = prediction[, classes, drop = FALSE])
  }
}
