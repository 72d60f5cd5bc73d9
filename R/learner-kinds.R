# What can be trained: a function, a parsnip spec, a workflow or an mlr3 learner.

# What pfi needs of a kind of learner:
# * `train`: `function(learner, training)`, giving the fitted model.
# * `outcome`: `function(learner, X)`, giving what it names as its outcome, or NULL.
# * `takes`: which of the per-row arguments it can be trained with.
# * `without`: NULL if it can be given fewer columns. Otherwise `function(learner, names)`, which
#   has it ignore those columns as far as it can.
new_learner_kind <- function(
  train,
  outcome = function(learner, X) NULL,
  takes = NULL,
  without = NULL
) {
  list(train = train, outcome = outcome, takes = takes, without = without)
}

# The kind of a bare `estimator`; NULL if it is already fitted.
learner_kind <- function(estimator) {
  if (is.function(estimator) && !is.object(estimator)) {
    new_learner_kind(
      train_function,
      takes = intersect(c("offset", "weights"), names(formals(args(estimator))))
    )
  } else if (inherits(estimator, "model_spec")) {
    new_learner_kind(train_parsnip, takes = spec_takes(estimator))
  } else if (inherits(estimator, "workflow") && !isTRUE(estimator$trained)) {
    new_learner_kind(
      train_workflow,
      workflow_outcome,
      spec_takes(estimator$fit$actions$model$spec),
      workflow_without
    )
  } else if (inherits(estimator, "Learner") && is.null(estimator$model)) {
    new_learner_kind(train_mlr3, takes = intersect(c("offset", "weights"), estimator$properties))
  }
}

spec_takes <- function(spec) {
  if (isTRUE(try_quietly(parsnip::case_weights_allowed(spec)))) "weights"
}

train_function <- function(learner, training) {
  X <- training_features(training)
  if (inherits(X, "data.table")) {
    X <- data.table::copy(X)
  }
  # By symbol, so that a model's stored call does not hold the data.
  given <- names(Filter(
    Negate(is.null),
    training[intersect(c("offset", "weights"), names(training))]
  ))
  call <- rlang::call2("learner", quote(X), quote(y), !!!rlang::syms(rlang::set_names(given)))
  eval(call, c(list(X = X, y = training$y), training[given]), environment())
}

# The features and the outcome in one data frame, the outcome last and under a free name.
with_outcome <- function(features, y) {
  data <- plain_frame(features)
  data[] <- lapply(data, function(values) {
    if (is.character(values)) factor(values) else unlabel(values)
  })
  data[[free_name(data, "outcome")]] <- y
  data
}

outcome_for <- function(training, is_classifier) {
  if (is_classifier) as.factor(unlabel(training$y)) else unlabel(training$y)
}

train_parsnip <- function(spec, training) {
  loadNamespace("parsnip")
  features <- training_features(training)
  y <- outcome_for(training, identical(spec$mode, "classification"))
  if (!is.data.frame(features)) {
    colnames(features) <- column_names(features)
    return(parsnip::fit_xy(spec, features, y, case_weights = case_weights(training)))
  }
  data <- with_outcome(features, y)
  formula <- rlang::new_formula(as.name(names(data)[ncol(data)]), quote(.), baseenv())
  generics::fit(spec, formula, data, case_weights = case_weights(training))
}

train_mlr3 <- function(learner, training) {
  y <- outcome_for(training, identical(learner$task_type, "classif"))
  data <- with_outcome(training_features(training), y)
  target <- names(data)[ncol(data)]
  offset <- free_name(data, "pfi_offset")
  data[[offset]] <- training$offset
  weights <- free_name(data, "pfi_weights")
  data[[weights]] <- training$weights
  as_task <- if (is.factor(y)) mlr3::as_task_classif else mlr3::as_task_regr
  task <- as_task(data, target = target, id = "pfi")
  if (!is.null(training$weights)) {
    task$set_col_roles(weights, "weights_learner")
  }
  if (!is.null(training$offset)) {
    task$set_col_roles(offset, "offset")
    # An offset is about the second class, and mlr3 adds it to the positive one.
    if (nlevels(y) == 2) {
      task$positive <- levels(y)[2]
    }
  }
  # mlr3 objects change in place, and this one is the user's.
  learner <- learner$clone(deep = TRUE)
  if ("prob" %in% learner$predict_types) {
    learner$predict_type <- "prob"
  }
  learner$train(task)
}
