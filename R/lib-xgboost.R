#' @export
pfi_adapter.xgb.Booster <- function(estimator, ...) {
  packages <- use_library("xgboost")
  booster <- read_booster(estimator)
  learner <- booster$learner
  objective <- learner$objective$name
  parameters <- learner$learner_model_param
  margin <- booster_predict(outputmargin = TRUE, ...)
  count <- if (startsWith(objective, "binary:")) 2 else as.integer(parameters$num_class)
  labels <- attr(estimator, "metadata")$y_levels
  classes <- if (count > 1 && parameters$num_target == "1") labels %||% code_labels(count)
  link <- if (!is.null(classes)) {
    switch(objective, "binary:logitraw" = "logistic", "multi:softmax" = "softmax")
  }
  response <- if (is.null(link)) {
    booster_predict(outputmargin = FALSE, ...)
  } else {
    function(...) inverse_links[[link]](margin(...))
  }
  is_hinge <- objective == "binary:hinge"
  quantiles <- learner$objective$quantile_loss_param$quantile_alpha
  # Exported at most once, by whichever needs them first.
  trees <- xgboost_trees(estimator, link)
  new_pfi_adapter(
    predict = if (is.null(classes)) {
      response
    } else if (is_hinge) {
      function(...) top_class(response(...), classes)
    },
    predict_proba = if (!is.null(classes) && !is_hinge) response,
    decision_function = margin,
    meaning = if (is.null(classes)) xgboost_meaning(objective) else "class",
    quantiles = if (!is.null(quantiles)) {
      signif(as.double(strsplit(gsub("[][()]", "", quantiles), ",")[[1]]), 7)
    },
    classes = classes,
    coded = is.null(labels),
    inputs = xgboost_inputs(trees, booster, as.integer(parameters$num_feature)),
    offset = adapter_offset(needed = !is.null(attr(estimator, "call")$base_margin)),
    trained_on = xgboost_trained_on(learner, classes, margin),
    independent = ...length() == 0,
    packages = packages,
    precision = "single",
    native = function(estimator, X, method) trees
  )
}

# A booster starts from the mean outcome, and its trees keep the weight of each leaf.
xgboost_trained_on <- function(learner, classes, margin) {
  training_check(function(estimator, X, y) {
    y <- outcome_numbers(y, classes, first = 0)
    start <- learner$learner_model_param$base_score
    start <- as.double(strsplit(gsub("[][]", "", start), ",", fixed = TRUE)[[1]])
    expected <- if (length(start) > 1) log(tabulate(y + 1, length(start))) else mean(y)
    gap <- start - expected
    if (max(abs(if (length(start) > 1) gap - mean(gap) else gap)) > 1e-4 * max(1, abs(start))) {
      return(NA)
    }
    # A tree that drew a sample of the rows shows no more than this.
    if (is.null(classes) && same_mean(start, y, 2e-7) && abs(start) < 10 * stats::sd(y)) {
      if (follows_outcome(margin(estimator, X), y)) {
        return(TRUE)
      }
    }
    first <- xgboost::xgb.slice.Booster(estimator, 1, 1)
    lines <- xgboost::xgb.dump(first, with_stats = TRUE)
    trees <- lapply(split(lines, cumsum(startsWith(lines, "booster"))), function(lines) {
      utils::strcapture(
        "([0-9]+):leaf=(.*),cover=(.*)",
        grep(":leaf=", lines, fixed = TRUE, value = TRUE),
        data.frame(leaf = 0, value = 0, weight = 0)
      )
    })
    leaves <- booster_predict(predleaf = TRUE)(first, X)
    penalty <- as.double(learner$gradient_booster$tree_train_param$lambda)
    if (grew_trees(trees, leaves, y, penalty, !is.null(classes))) TRUE
  })
}

xgboost_trees <- function(estimator, link) {
  native_trees(
    xgboost::xgb.save.raw(restore_booster(estimator), "ubj"),
    "xgboost",
    native_columns(first_code = 0, absent = NaN),
    link,
    offset_replaces_start = TRUE
  )
}

xgboost_meaning <- function(objective) {
  if (startsWith(objective, "rank:") || objective == "binary:logitraw") {
    return("score")
  }
  switch(
    objective,
    "survival:cox" = "risk",
    "survival:aft" = "time",
    "reg:quantileerror" = "quantile",
    "mean"
  )
}

xgboost_inputs <- function(trees, booster, count) {
  names <- booster$names
  is_category <- booster$types == "c"
  if (!any(is_category) || length(names) == 0) {
    return(adapter_matrix(names, count))
  }
  # Read once, and only if the labels have to be assumed. Not every booster can be read.
  delayedAssign("highest", try_quietly(native_check(trees, count, survey = TRUE)))
  prototypes <- lapply(seq_len(count), function(column) {
    if (is_category[column]) {
      unlabelled_prototype(function() max(0, highest[column] + 1))
    } else {
      numeric()
    }
  })
  adapter_matrix(names, count, container = "any", prototypes = stats::setNames(prototypes, names))
}
