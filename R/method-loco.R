#' Leave-one-covariate-out importance
#'
#' [fit()] trains the learner once on all features and once without each feature
#' or group. [importance()] then compares the models row by row. This measures
#' whether a feature is needed, since a refit can make up for it with others.
#'
#' Score on rows that were not used in `fit()`. `loco_importance()` uses the same
#' rows for both, which favours the larger model; [importance_cv()] does not.
#'
#' A learner function gets `X` without the group's columns, so it must not name
#' them: write `y ~ .`. A workflow's formula loses the group's terms. A recipe
#' gets the columns shuffled and under another role, and so does any learner that
#' would have no column left. Refits run on mirai's daemons if there are any.
#'
#' The test compares two fitted models. A learner that fits differently with fewer
#' columns, as a random forest does, can make a redundant feature significant.
#' [CFI()] keeps one model, and is the safer test with such learners.
#'
#' Under squared error and a perfect learner, the importance is the total Sobol
#' index; see [as_sobol()].
#'
#' @inheritParams CFI
#' @param estimator A learner: `function(X, y)` returning a fitted model, or an
#'   untrained parsnip spec, workflow or mlr3 learner.
#' @param ... For `LOCO()`, nothing: later arguments go by name. For
#'   `loco_importance()`, named arguments of `LOCO()` and [importance()].
#' @return `LOCO()` returns a `pfi_method`, and `loco_importance()` a [pfi_result].
#' @seealso `vignette("correlated-features")`
#' @examples
#' learner <- function(X, y) lm(y ~ ., data.frame(X, y))
#' LOCO(learner) |> fit(quakes[1:700, ], "mag") |> importance(quakes[701:1000, ], "mag")
#' @export
LOCO <- function(
  estimator,
  loss = NULL,
  method = NULL,
  ...,
  features_groups = NULL,
  random_state = NULL,
  n_jobs = NULL,
  statistical_test = "ttest"
) {
  check_no_dots(...)
  object <- new_method(
    "LOCO",
    estimator,
    loss,
    method,
    features_groups = features_groups,
    random_state = random_state,
    n_jobs = n_jobs,
    statistical_test = statistical_test
  )
  if (is.null(object$learner)) {
    stop_learner_needed("LOCO")
  }
  object
}

#' @rdname LOCO
#' @export
loco_importance <- function(estimator, X, y = NULL, ...) {
  in_one_call(LOCO, estimator, X, y, ...)
}

#' @export
fit_parts.pfi_loco <- function(object, training) {
  object <- name_groups(object, training$X)
  groups <- training_view(object, training)$groups
  tasks <- Map(function(name, group) list(name = name, columns = group), names(groups), groups)
  training$features <- NULL
  shared <- list(learner = object$learner, training = training)
  object$refits <- map_tasks(tasks, refit_runner, shared, "Refits", user_code(object))
  object
}

# Returns `function(group)`, giving the `estimator` trained without it and the `columns` it saw.
refit_runner <- function(learner, training) {
  all <- setdiff(seq_len(ncol(training$X)), training$reserved)
  function(group) {
    kept <- setdiff(all, group$columns)
    if (inherits(learner, "workflow") || length(kept) == 0) {
      start_stream(training$seed, purpose = 4)
      training$X[, group$columns] <- training$X[sample.int(nrow(training$X)), group$columns]
      learner <- without_columns(learner, column_names(training$X)[group$columns])
      kept <- all
    }
    training$features <- take_columns(training$X, kept)
    estimator <- withCallingHandlers(train_learner(learner, training), error = function(error) {
      stop_pfi(
        "learner",
        parent = error,
        "The learner failed without {.field {group$name}}.",
        i = "It must work on whichever columns it is given, as {.code y ~ .} does."
      )
    })
    list(estimator = estimator, columns = kept_names(training$X, all, kept))
  }
}

# The names under which `fit()` recorded the `kept` among `all` feature columns of `X`.
kept_names <- function(X, all, kept) {
  column_names(take_columns(take_rows(X, 1:2), all))[match(kept, all)]
}

without_columns <- function(learner, names) {
  if (!inherits(learner, "workflow")) {
    return(learner)
  }
  preprocessor <- workflows::extract_preprocessor(learner)
  if (inherits(preprocessor, "recipe")) {
    info <- preprocessor$var_info
    predictors <- info$variable[info$role %in% "predictor"]
    if (any(predictors %in% names) && !all(predictors %in% names)) {
      recipe <- recipes::update_role(
        preprocessor,
        !!!rlang::syms(intersect(predictors, names)),
        new_role = "left out",
        old_role = "predictor"
      )
      return(workflows::update_recipe(learner, recipe))
    }
  }
  if (inherits(preprocessor, "formula")) {
    labels <- attr(stats::terms(preprocessor, allowDotAsName = TRUE), "term.labels")
    terms <- lapply(labels, str2lang)
    uses <- vapply(terms, function(term) any(all.vars(term) %in% names), logical(1))
    for (term in if (!all(uses)) c(terms[uses], if ("." %in% labels) rlang::syms(names))) {
      preprocessor[[3]] <- call("-", preprocessor[[3]], term)
    }
    return(workflows::update_formula(learner, preprocessor))
  }
  learner
}

#' @export
measure.pfi_loco <- function(object, request) {
  refuse_arguments(object, request, c("strata", "permutations"))
  problem <- new_problem(object, request)
  job <- new_job(object, problem, request)
  X <- if (problem$dropped > 0) take_rows(request$X, problem$rows) else request$X
  recorded <- match_columns(names(object$columns), X, problem$reserved)
  parts <- Map(
    function(refit, name) {
      # The left-out columns are hidden, so a model that still reads them cannot pass.
      visible <- take_columns(X, recorded[refit$columns])
      after <- refit_predictions(object, refit, visible, problem, name)
      from_core(core_paired_importance(job, problem$baseline, after), name, loss_names(problem))
    },
    object$refits,
    names(object$refits)
  )
  problem$groups <- object$refits
  new_result(
    object,
    problem,
    job,
    merge_estimates(parts, as.list(seq_along(parts))),
    list(engine = "predict")
  )
}

refit_predictions <- function(object, refit, X, problem, name) {
  custom <- problem$method == "function"
  adapter <- load_adapter(refit$estimator)
  columns <- if (!is.null(colnames(X))) object$columns[refit$columns]
  view <- align_columns(X, adapter, columns, integer(), custom)
  predictor <- view_predictor(
    object$method,
    problem$method,
    refit$estimator,
    adapter,
    view,
    problem$seed
  )
  predict <- function(data) predict_all(predictor, data)
  prediction <- if (isTRUE(problem$independent)) {
    in_batches(predict, view$data)
  } else {
    predict(view$data)
  }
  if (anyNA(prediction)) {
    stop_pfi("prediction", "The model without {.field {name}} gave a missing prediction.")
  }
  encode_prediction(prediction, problem$target)
}
