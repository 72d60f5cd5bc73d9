#' Supported models
#'
#' `pfi_adapter()` is the generic that finds out how to call a model and what its
#' predictions mean. To add a class, write a method that returns
#' [new_pfi_adapter()]. For a single use, `method = function(estimator, X)` in
#' [PFI()] is simpler, and works whatever the adapter makes of the model.
#'
#' @section Models:
#' | Model | Probabilities | Decision values | Native | Notes |
#' |---|---|---|---|---|
#' | `lm`, `glm` | yes | yes | yes | |
#' | glmnet, `cv.glmnet` | yes | yes | yes | `lambda.1se`; a path needs `s` |
#' | mgcv | yes | yes | yes | |
#' | mgcv `gamm` | yes | yes | yes | Without its random effects |
#' | lme4, glmmTMB | yes | yes | yes | See Mixed models |
#' | rms `ols`, `Glm`, `lrm`, `cph` | yes | unless ordinal | yes | Curves with `surv = TRUE` |
#' | fixest | yes | yes | | Fixed effects are features |
#' | pls | | | yes | Needs `ncomp`, unless it has one component |
#' | earth | with a binomial `glm` | yes | yes | Probabilities are scaled to sum to 1 |
#' | MASS `lda`, `qda`, `polr` | yes | | yes | Plug-in estimates are native |
#' | e1071 `naiveBayes`, naivebayes | yes | | yes | |
#' | `nnet`, `multinom` | yes | | yes | |
#' | e1071 `svm` | if fitted | two classes | yes | Linear, polynomial and radial kernels |
#' | kernlab `ksvm` | if fitted | two classes | yes | The same |
#' | rpart | yes | | yes | |
#' | ranger | if fitted | | yes | Survival curves; quantiles with `quantreg = TRUE` |
#' | randomForest | yes | | yes | |
#' | randomForestSRC | yes | | yes | Survival curves; one outcome and one cause |
#' | gbm | yes | yes | yes | The best iteration, as in `predict()` |
#' | xgboost, lightgbm | yes | yes | yes | Both interfaces of each |
#' | catboost | yes | yes | yes | Native unless it splits on statistics of categories or text |
#' | grf | yes | | yes | Regression and probability forests |
#' | partykit `ctree`, `cforest` | yes | | yes | See the section on conditional trees |
#' | partykit `lmtree`, `glmtree` | yes | `glmtree` | | |
#' | party `ctree`, `cforest` | yes | | | |
#' | C50, Cubist | C50 without costs | | | Cubist takes `neighbors` |
#' | dbarts `bart`, `bart2` | yes | | | The posterior mean; keep the trees |
#' | SuperLearner | yes | | | `SL.knn` and the like need the options `X` and `Y` |
#' | `coxph`, `survreg` | | yes | yes | Survival curves; risks are compared within strata |
#' | flexsurv | | | | Survival curves; the risk is the cumulative hazard at the median time |
#' | parsnip, workflows, caret, mlr3 | as the model | as the model | as the model | |
#'
#' Any other class gets `predict(estimator, X)`, with `X` as `newdata` if the method has
#' that argument, and with the output checked. So does a subclass of these that has a
#' `predict()` method of its own. Where a library breaks ties between classes at
#' random, pfi takes the first class.
#'
#' The oldest supported versions are `r describe_oldest_versions()`.
#'
#' @section Conditional trees:
#' By default partykit sends a missing value, or a level that a node never saw, down a
#' branch at random. Where that can happen, the model goes through `predict()`. Fit
#' with `majority = TRUE` in its control to stay native. Multiway splits, surrogate
#' splits that are needed, and survival forests also go through `predict()`.
#'
#' For a survival outcome, party and partykit are scored by their median times.
#'
#' @section What is scored:
#' The outcome is scored on the scale that the model was trained on, whether a
#' formula or a recipe transformed it. Losses on classes use the model's own
#' decision rule, such as a tuned threshold.
#'
#' An offset in a formula or in the model's call is evaluated in `X`, and is not a
#' feature. Otherwise give it as `offset` in [importance()]. A fit that shows it had
#' an offset is never scored without one. `xgb.train()`, and a lightgbm model that was
#' read from a file, show nothing, and neither does an outcome that was transformed
#' before fitting. So pfi warns, with class `pfi_warning_baseline`, if the model is
#' far worse than a constant or ranks the rows worse than chance.
#'
#' @section Survival curves:
#' A Cox model's curves are those of `survfit()`. With strata, or with `y = FALSE`,
#' they need its training data: fit it with `model = TRUE`, or leave the data where its
#' formula finds them. glmnet keeps none, so give them as `model_options(model, x = , y = )`,
#' with `weights` and `offset` if it had those; a learner can return that too. In both
#' cases pfi refuses data that do not reproduce the fit. A stratified glmnet model has
#' only risks. See [survival_losses].
#'
#' @section Mixed models:
#' A subject that the model knows is predicted with its random effects, and a new one
#' without any. `model_options(model, re.form = NA)` leaves them out for all. A column
#' that only names the groups is scored only if `features_groups` asks for it.
#'
#' glmmTMB's mean allows for zero inflation and truncation. Such a model has no decision
#' values, and is native only with a log link, `ziformula = ~1` and no truncation.
#'
#' @section Columns:
#' Columns and factor levels are matched to the model by name. A column of another
#' type is converted only where nothing is lost or guessed, as from ISO 8601 text
#' to a date that the model knows as one. Otherwise the error names the column. So
#' it does if all of a column's levels are new, or if one differs from a known
#' level only by case, spaces or encoding.
#'
#' Some fits keep no names: `nnet(x, y)` and unnamed matrices for columns; xgboost,
#' and character or ordered columns in randomForest, for levels. The printed result
#' then says what was assumed. [fit()] on the training data records them.
#'
#' @section Training rows:
#' A test on a model's training rows would find pure noise significant. So where the
#' fit shows that these are the rows scored, the result says so and has no p-values.
#' It has intervals only for `lm`, `glm`, `polr` and rms's unpenalised `ols`, `Glm` and
#' `lrm`, with five rows to a coefficient.
#'
#' | Model | Its training rows are recognised |
#' |---|---|
#' | `lm`, `glm`, mgcv, gbm, e1071, kernlab, caret | In any order, in part, or among new rows |
#' | randomForestSRC | The same, unless it is anonymous |
#' | grf, party, `ctree`, `cforest`, dbarts | In any order, in part, or among new rows |
#' | lme4, glmmTMB, `polr`, pls, naivebayes | In any order, in part, or among new rows |
#' | earth, fixest, `ols`, `Glm` | In any order; in part if `y` is continuous |
#' | `lda`, `qda`, `naiveBayes`, `lrm`, `cph` | Only as a whole, in any order |
#' | rpart, nnet, survival, randomForest, workflows | In any order; in part if `y` is continuous |
#' | lightgbm | The same, until it is saved; then only as a whole |
#' | ranger, glmnet, xgboost | Only as a whole, in any order |
#' | parsnip, mlr3, a `method` function | As for the model inside |
#'
#' Rows are missed where new ones could match the record as well, as with few rows,
#' discrete columns, or small trees on sorted classes. They may also be missed if a
#' fit was trimmed, if glmnet or xgboost had weights or an offset, or if boosting
#' drew samples of the rows. Other models show nothing. [fit()] on the training
#' data records them for any model.
#'
#' @param estimator A fitted model. For `model_options()`, also a learner.
#' @param ... Named options. `s` is glmnet's penalty, in a wrapper too, `n_trees`
#'   gbm's number of trees, `cutoff` randomForest's, and `ncomp` pls's number of
#'   components. Any other goes to the
#'   library's `predict()`, or for caret and mlr3 to that of the model inside.
#' @return `pfi_adapter()` returns an adapter. `model_options()` returns an
#'   `estimator` for [PFI()], which a learner may return too.
#' @examplesIf requireNamespace("glmnet", quietly = TRUE)
#' path <- glmnet::glmnet(mtcars[c("wt", "hp", "qsec")], mtcars$mpg)
#' pfi_importance(model_options(path, s = 0.5), mtcars, "mpg")
#' @export
pfi_adapter <- function(estimator, ...) {
  UseMethod("pfi_adapter")
}

#' @rdname pfi_adapter
#' @export
model_options <- function(estimator, ...) {
  options <- list(...)
  check_names(rlang::names2(options), names(options))
  held <- unwrap_options(estimator)
  held$options[names(options)] <- options
  if (length(options) > 0) {
    check_option_names(held$estimator, names(options))
  }
  structure(held, class = "pfi_model_options")
}

# The bare `estimator` and its `options`.
unwrap_options <- function(estimator) {
  if (inherits(estimator, "pfi_model_options")) {
    return(unclass(estimator))
  }
  list(estimator = estimator, options = list())
}

# Most `predict()` methods ignore what they do not know, so a slip would go unseen.
check_option_names <- function(estimator, names) {
  methods <- unlist(lapply(c("pfi_adapter", "predict"), class_methods, estimator))
  known <- setdiff(unlist(lapply(methods, function(method) names(formals(method))[-1])), "...")
  for (name in setdiff(names, known)) {
    if (length(known) > 0 && !is.null(near_miss(name, known))) {
      check_names(name, known)
    }
  }
}

# The method of `generic`, or NULL, for each of the classes of `estimator`.
class_methods <- function(generic, estimator) {
  lapply(.class2(estimator), utils::getS3method, f = generic, optional = TRUE, envir = topenv())
}

# The adapter of a bare `estimator`, with its packages loaded: after readRDS() they may not be.
load_adapter <- function(estimator, options = list()) {
  build <- function(...) pfi_adapter(estimator, ...)
  adapter <- with_context(
    do.call(build, options, quote = TRUE),
    "model",
    "pfi could not read this {.cls {class(estimator)[1]}} model.",
    i = method_hint
  )
  if (!inherits(adapter, "pfi_adapter")) {
    stop_pfi(
      "argument",
      "A {.fn pfi_adapter} method must return {.fn new_pfi_adapter}, not {describe(adapter)}."
    )
  }
  load_packages(adapter$packages, adapter$attached)
  if (overrides_predict(estimator, adapter)) distrust(adapter) else adapter
}

# Whether a subclass has a `predict()` method that the adapter was not written for.
overrides_predict <- function(estimator, adapter) {
  if (length(class(estimator)) == 1) {
    return(FALSE)
  }
  first <- function(methods) match(FALSE, vapply(methods, is.null, logical(1)))
  predicts <- class_methods("predict", estimator)
  isTRUE(first(predicts) < first(class_methods("pfi_adapter", estimator))) &&
    !environmentName(topenv(environment(predicts[[first(predicts)]]), NULL)) %in%
      c("stats", adapter$packages)
}

# What is left of an adapter when nobody knows what its calls now return.
distrust <- function(adapter) {
  meaning <- if (adapter$meaning == "class") "class" else "unknown"
  if (!is.null(adapter[["predict"]])) {
    adapter["predict_survival"] <- list(NULL)
  }
  replace(adapter, c("meaning", "independent"), list(meaning, FALSE))
}
