#' @export
pfi_adapter.workflow <- function(estimator, ..., s = NULL, penalty = s) {
  use_library("workflows")
  fit <- workflows::extract_fit_parsnip(estimator)
  inner <- parsnip_inner(fit, penalty)
  blueprint <- workflows::extract_mold(estimator)$blueprint
  if (!is.null(blueprint$recipe)) {
    use_library("recipes")
  }
  formula <- estimator$fit$actions$model$formula
  post <- workflow_post(estimator)
  forge <- function(X) hardhat::forge(X, blueprint)$predictors
  parsnip_adapter(
    fit,
    inner,
    list(...),
    penalty,
    inputs = workflow_inputs(blueprint, if (!is.null(formula)) parsnip_inputs(fit, inner)),
    outcome = fitted_workflow_outcome(estimator, formula, parsnip_outcome(fit, inner)),
    trained_on = if (!is.call(response_of(formula))) workflow_trained_on(estimator),
    cutoffs = post$cutoffs,
    own_rule = isTRUE(post$own_rule),
    before = forge,
    stages = workflow_stages(blueprint, forge),
    is_unsupervised = is_recipe_unsupervised(blueprint$recipe),
    packages = c("workflows", generics::required_pkgs(estimator))
  )
}

# The stages of `forge`, which applies a `blueprint`.
workflow_stages <- function(blueprint, forge) {
  if (!is.null(blueprint$terms)) {
    return(list(formula_stage(forge, blueprint$terms$predictors)))
  }
  if (is.null(blueprint$recipe)) {
    copies <- function(X) rlang::syms(rlang::set_names(column_names(X)))
    return(list(process_stage(forge, copies, independent = TRUE)))
  }
  prototype <- blueprint$ptypes$predictors
  recipe_stages(blueprint$recipe, function(X) {
    X <- plain_frame(X)
    allows_new <- blueprint$allow_novel_levels
    predictors <- hardhat::scream(X[names(prototype)], prototype, allow_novel_levels = allows_new)
    replace(frame_columns(X), names(predictors), frame_columns(predictors))
  })
}

# A workflow keeps its processed rows, unless they were trimmed away.
workflow_trained_on <- function(workflow) {
  if (NROW(workflows::extract_mold(workflow)$outcomes) == 0) {
    return(NULL)
  }
  training_check(function(estimator, X, y) {
    mold <- workflows::extract_mold(estimator)
    recorded <- one_column(mold$outcomes[[ncol(mold$outcomes)]])
    y <- one_column(y)
    holds <- function() {
      processed <- hardhat::forge(X, mold$blueprint)$predictors
      holds_rows(row_record(mold$predictors, recorded), processed, y)
    }
    # A recipe may have dropped or added rows.
    given <- mold$blueprint$recipe$tr_info$nrows
    is_resampled <- isTRUE(given == length(y) && given != length(recorded))
    if (!is_resampled) {
      holds_outcome(recorded, y, holds())
    } else if (isTRUE(holds())) {
      TRUE
    }
  })
}

# What a postprocessor does: `cutoffs` if it only sets a threshold, and otherwise `own_rule`.
workflow_post <- function(workflow) {
  if (length(workflow$post$actions) == 0) {
    return(NULL)
  }
  adjustments <- workflows::extract_postprocessor(workflow)$adjustments
  if (length(adjustments) != 1 || !inherits(adjustments[[1]], "probability_threshold")) {
    return(list(own_rule = TRUE))
  }
  threshold <- adjustments[[1]]$arguments$threshold
  list(cutoffs = c(threshold, 1 - threshold))
}

# `model` holds the inputs of the model's own formula, which may use a predictor as an offset or as
# strata only.
workflow_inputs <- function(blueprint, model) {
  predictors <- as.list(blueprint$ptypes$predictors)
  others <- do.call(c, unname(lapply(blueprint$extra_role_ptypes, as.list)))
  others <- Filter(Negate(hardhat::is_case_weights), others)
  predictors <- with_text_levels(predictors, blueprint[["levels"]])
  adapter_inputs(
    features = setdiff(names(predictors), setdiff(model$required, model$features)),
    required = c(names(predictors), names(others)),
    prototypes = recipe_prototypes(blueprint$recipe, c(predictors, others)),
    new_levels = TRUE
  )
}

# The preprocessor makes the outcome, and then the model's own `formula` may change it again.
# `model` is the outcome of the parsnip fit inside.
fitted_workflow_outcome <- function(workflow, formula, model) {
  mold <- workflows::extract_mold(workflow)
  blueprint <- mold$blueprint
  molded <- names(mold$outcomes)
  baked <- if (!is.null(blueprint$recipe)) recipe_transform(blueprint$recipe)
  bake <- baked$transform %||% function(y, X) y
  last <- if (!is.null(formula)) model$expression %||% response_of(formula)
  is_unchanged <- is.null(last) || identical(last, columns_expression(molded))
  finish <- function(y, X) {
    columns <- stats::setNames(outcome_list(bake(y, X), length(molded)), molded)
    predictors <- if (!all(all.vars(last) %in% molded)) hardhat::forge(X, blueprint)$predictors
    eval(last, c(columns, predictors), with_surv(formula))
  }
  adapter_outcome(
    molded_outcome(blueprint),
    with_surv(workflow$pre$actions$formula$formula),
    transform = if (is_unchanged) baked$transform else finish,
    label = if (is_unchanged) baked$label else deparse1(last),
    read = model$read,
    strata = model$strata
  )
}

molded_outcome <- function(blueprint) {
  terms <- blueprint$terms$outcomes
  if (is.null(terms)) {
    return(names(blueprint$ptypes$outcomes))
  }
  # A sum on the left side lists several outcomes. predvars holds what scale() learnt in training.
  parts <- as.list(attr(terms, "predvars") %||% attr(terms, "variables"))[-1]
  if (length(parts) == 1) parts[[1]] else as.call(c(quote(cbind), parts))
}
