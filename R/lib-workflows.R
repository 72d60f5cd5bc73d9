#' @export
pfi_adapter.workflow <- function(estimator, ...) {
  use_library("workflows")
  fit <- workflows::extract_fit_parsnip(estimator)
  inner <- parsnip_inner(fit)
  blueprint <- workflows::extract_mold(estimator)$blueprint
  if (!is.null(blueprint$recipe)) {
    use_library("recipes")
  }
  post <- workflow_post(estimator)
  parsnip_adapter(
    fit,
    inner,
    list(...),
    inputs = workflow_inputs(estimator, blueprint, inner),
    outcome = fitted_workflow_outcome(estimator, blueprint, parsnip_outcome(fit, inner)),
    cutoffs = post$cutoffs,
    own_rule = !is.null(post$obstacle),
    before = function(X) hardhat::forge(X, blueprint)$predictors,
    obstacle = post$obstacle %||%
      recipe_obstacle(blueprint$recipe) %||%
      formula_obstacle(blueprint$terms$predictors),
    packages = c("workflows", generics::required_pkgs(estimator))
  )
}

# What a postprocessor does: `cutoffs` if it only sets a threshold, and otherwise an `obstacle`.
workflow_post <- function(workflow) {
  if (length(workflow$post$actions) == 0) {
    return(NULL)
  }
  adjustments <- workflows::extract_postprocessor(workflow)$adjustments
  if (length(adjustments) != 1 || !inherits(adjustments[[1]], "probability_threshold")) {
    return(list(obstacle = "the postprocessor"))
  }
  threshold <- adjustments[[1]]$arguments$threshold
  list(cutoffs = c(threshold, 1 - threshold))
}

workflow_inputs <- function(workflow, blueprint, inner) {
  predictors <- as.list(blueprint$ptypes$predictors)
  others <- do.call(c, unname(lapply(blueprint$extra_role_ptypes, as.list)))
  others <- Filter(Negate(hardhat::is_case_weights), others)
  # The model's own formula may use a predictor as an offset or as strata only.
  own <- if (!is.null(workflow$fit$actions$model$formula)) inner$adapter$inputs
  adapter_inputs(
    features = setdiff(names(predictors), setdiff(own$required, own$features)),
    required = c(names(predictors), names(others)),
    prototypes = c(predictors, others),
    new_levels = TRUE
  )
}

# The preprocessor makes the outcome, and then the `model`'s own formula may change it again.
fitted_workflow_outcome <- function(workflow, blueprint, model) {
  preprocessor <- workflows::extract_preprocessor(workflow)
  molded <- names(workflows::extract_mold(workflow)$outcomes)
  first <- if (inherits(preprocessor, "formula") && length(molded) == 1) {
    adapter_outcome(preprocessor[[2]], with_surv(preprocessor))
  } else if (inherits(preprocessor, "formula")) {
    # A sum on the left side lists several outcomes.
    parts <- term_variables(blueprint$terms$outcomes)
    adapter_outcome(
      if (length(parts) == 1) parts[[1]] else as.call(c(quote(cbind), parts)),
      environment(preprocessor)
    )
  } else {
    adapter_outcome(names(blueprint$ptypes$outcomes))
  }
  baked <- if (!is.null(blueprint$recipe)) recipe_transform(blueprint$recipe)
  has_formula <- !is.null(workflow$fit$actions$model$formula) && is.call(model$expression)
  finish <- function(y, X) {
    y <- (baked$transform %||% function(y, X) y)(y, X)
    if (!has_formula) {
      return(y)
    }
    columns <- if (length(molded) == 1) list(y) else columns_at(as.data.frame(y), seq_along(molded))
    needs_predictors <- !all(all.vars(model$expression) %in% molded)
    predictors <- if (needs_predictors) hardhat::forge(X, blueprint)$predictors
    eval(model$expression, c(stats::setNames(columns, molded), predictors), model$environment)
  }
  adapter_outcome(
    first$expression,
    first$environment,
    transform = if (has_formula || !is.null(baked)) finish,
    label = if (has_formula) deparse1(model$expression) else baked$label,
    read = model$read,
    strata = model$strata
  )
}
