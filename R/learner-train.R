# Whether `estimator` still has to be trained. With a `method` function, a function
# of one argument can be the model itself.
is_learner <- function(estimator, method) {
  if (is.function(estimator)) {
    arguments <- formals(args(estimator))
    required <- vapply(arguments, rlang::is_missing, logical(1)) & names(arguments) != "..."
    return(!is.object(estimator) && (sum(required) >= 2 || !is.function(method)))
  }
  inherits(estimator, "model_spec") ||
    (inherits(estimator, "workflow") && !isTRUE(estimator$trained)) ||
    (inherits(estimator, "Learner") && is.null(estimator$model))
}

# What is known before training: only a workflow names its outcome.
learner_adapter <- function(learner) {
  unknown_adapter(outcome = if (inherits(learner, "workflow")) workflow_outcome(learner))
}

workflow_outcome <- function(workflow) {
  preprocessor <- workflows::extract_preprocessor(workflow)
  if (inherits(preprocessor, "formula")) {
    return(preprocessor[[2]])
  }
  names <- if (inherits(preprocessor, "recipe")) {
    preprocessor$var_info$variable[preprocessor$var_info$role %in% "outcome"]
  } else {
    rlang::as_name(rlang::quo_get_expr(preprocessor$outcomes))
  }
  columns_expression(names)
}

# The expression for one or several outcome columns.
columns_expression <- function(names) {
  if (length(names) > 1) {
    rlang::call2("cbind", !!!rlang::syms(names))
  } else if (length(names) == 1) {
    as.name(names)
  }
}

# Trains `learner` on `training`: a list of `features`, `y`, the whole `X` and a `seed`.
train_learner <- function(learner, training) {
  start_stream(training$seed, purpose = 1)
  if (is.function(learner)) {
    features <- training$features
    if (inherits(features, "data.table")) {
      features <- data.table::copy(features)
    }
    return(learner(features, training$y))
  }
  if (inherits(learner, "workflow")) {
    return(train_workflow(learner, training))
  }
  is_classifier <- identical(learner$mode, "classification") || inherits(learner, "LearnerClassif")
  y <- if (is_classifier) as.factor(unlabel(training$y)) else unlabel(training$y)
  if (inherits(learner, "Learner")) {
    train_mlr3(learner, training$features, y)
  } else {
    train_parsnip(learner, training$features, y)
  }
}

train_workflow <- function(workflow, training) {
  data <- plain_frame(training$X)
  outcome <- all.vars(workflow_outcome(workflow))
  if (length(outcome) == 1 && !outcome %in% names(data)) {
    data[[outcome]] <- training$y
  }
  generics::fit(workflow, data)
}

# The features and the outcome in one data frame, the outcome last and under a free name.
with_outcome <- function(features, y) {
  data <- plain_frame(features)
  data[] <- lapply(data, function(values) {
    if (is.character(values)) factor(values) else unlabel(values)
  })
  data[[utils::tail(make.unique(c(names(data), "outcome")), 1)]] <- y
  data
}

train_parsnip <- function(spec, features, y) {
  loadNamespace("parsnip")
  if (!is.data.frame(features)) {
    colnames(features) <- column_names(features)
    return(parsnip::fit_xy(spec, features, y))
  }
  data <- with_outcome(features, y)
  formula <- rlang::new_formula(as.name(names(data)[ncol(data)]), quote(.), baseenv())
  generics::fit(spec, formula, data)
}

train_mlr3 <- function(learner, features, y) {
  data <- with_outcome(features, y)
  as_task <- if (is.factor(y)) mlr3::as_task_classif else mlr3::as_task_regr
  # mlr3 objects change in place, and this one is the user's.
  learner <- learner$clone(deep = TRUE)
  if ("prob" %in% learner$predict_types) {
    learner$predict_type <- "prob"
  }
  learner$train(as_task(data, target = names(data)[ncol(data)], id = "pfi"))
}
