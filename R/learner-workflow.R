# Untrained workflows, which name their own outcome and predictors.

workflow_outcome <- function(workflow, X) {
  preprocessor <- workflows::extract_preprocessor(workflow)
  if (inherits(preprocessor, "formula")) {
    return(preprocessor)
  }
  if (inherits(preprocessor, "recipe")) {
    return(recipe_columns(preprocessor, "outcome"))
  }
  # The outcome may be given apart from `X`, and then only its name can select it.
  selection <- preprocessor$outcomes
  select_names(selection, plain_frame(take_rows(X, 1L))) %||%
    if (rlang::quo_is_symbol(selection)) {
      rlang::as_name(selection)
    } else {
      try_quietly(as.character(rlang::eval_tidy(selection, list(all_of = identity))))
    }
}

# The columns of `data` in a tidy `selection`; NULL if it needs others.
select_names <- function(selection, data) {
  try_quietly(names(tidyselect::eval_select(selection, data)))
}

train_workflow <- function(workflow, training) {
  data <- plain_frame(training$X)
  outcome <- all.vars(adapter_outcome(workflow_outcome(workflow, data))$expression)
  # Otherwise `.` would make predictors of the weights, the folds, or the outcome by another name.
  spare <- setdiff(names(data)[training$reserved], outcome)
  data[Filter(function(name) !workflow_needs(workflow, data, name), spare)] <- NULL
  if (!is.null(training$weights) && is.null(workflow$pre$actions$case_weights)) {
    name <- free_name(data, "pfi_weights")
    data[[name]] <- case_weights(training)
    workflow <- weighted_workflow(workflow, data[name])
  }
  if (length(outcome) != 1 || outcome %in% names(data)) {
    return(generics::fit(workflow, data))
  }
  data[[outcome]] <- training$y
  check_outcome_kept(generics::fit(workflow, data), data, outcome)
}

# `workflow`, trained with the case weights in the one-column table `weights`.
weighted_workflow <- function(workflow, weights) {
  recipe <- workflows::extract_preprocessor(workflow)
  if (inherits(recipe, "recipe")) {
    # A recipe has no function that adds a column, and drops those that it does not list.
    extra <- recipes::recipe(weights)
    for (part in c("var_info", "term_info")) {
      recipe[[part]] <- vctrs::vec_rbind(recipe[[part]], extra[[part]])
    }
    recipe$template[names(weights)] <- weights[rep(1, nrow(recipe$template)), , drop = FALSE]
    recipe$ptype[names(weights)] <- extra$ptype
    workflow$pre$actions$recipe$recipe <- recipe
  }
  rlang::inject(workflows::add_case_weights(workflow, !!as.name(names(weights))))
}

# Whether `workflow` asks for the column `name` of `data` by name.
workflow_needs <- function(workflow, data, name) {
  preprocessor <- workflows::extract_preprocessor(workflow)
  hardhat::is_case_weights(data[[name]]) ||
    name %in% all.vars(workflow$fit$actions$model$formula) ||
    if (inherits(preprocessor, "formula")) {
      name %in% all.vars(preprocessor)
    } else if (inherits(preprocessor, "recipe")) {
      name %in% preprocessor$var_info$variable
    } else {
      is.null(select_names(preprocessor$predictors, data[names(data) != name]))
    }
}

# A given `y` is on the scale that is scored, so it cannot be what a workflow goes on to transform.
check_outcome_kept <- function(fitted, data, name) {
  declared <- try_quietly(pfi_adapter(fitted))$outcome
  y <- data[[name]]
  final <- if (!is.null(declared$transform)) try_quietly(declared$transform(y, data))
  if (is.call(declared$expression) || (is.numeric(final) && !isTRUE(all.equal(final, y)))) {
    stop_pfi(
      "scale",
      "The workflow transforms its outcome, so {.arg X} must have the column {.field {name}}.",
      i = "Add it to {.arg X} as it was measured, and leave {.arg y} out."
    )
  }
  fitted
}

# `learner` with the columns `names` out of use, as far as that can be done.
workflow_without <- function(learner, names) {
  preprocessor <- workflows::extract_preprocessor(learner)
  formula <- learner$fit$actions$model$formula
  check_only_predictors(names, preprocessor, formula)
  if (!is.null(formula) && (any(names %in% all.vars(formula)) || !"." %in% all.vars(formula))) {
    # The model's formula picks from what the preprocessor makes, so that has to stay.
    spec <- workflows::extract_spec_parsnip(learner)
    return(workflows::update_model(learner, spec, formula = formula_without(formula, names)))
  }
  blueprint <- Find(Negate(is.null), lapply(learner$pre$actions, `[[`, "blueprint"))
  if (inherits(preprocessor, "formula")) {
    workflows::update_formula(learner, formula_without(preprocessor, names), blueprint = blueprint)
  } else if (inherits(preprocessor, "recipe")) {
    workflows::update_recipe(learner, recipe_without(preprocessor, names), blueprint = blueprint)
  } else {
    rest <- rlang::quo(select_without(!!list(preprocessor$predictors), !!names))
    workflows::update_variables(learner, !!preprocessor$outcomes, !!rest, blueprint = blueprint)
  }
}

# A selection helper: `selection[[1]]` without `names`, unless that would leave no column.
select_without <- function(selection, names) {
  chosen <- tidyselect::eval_select(selection[[1]], tidyselect::peek_data())
  kept <- !names(chosen) %in% names
  if (any(kept)) chosen[kept] else chosen
}

# Left-out columns are shuffled, which would spoil an outcome or an offset made from them.
check_only_predictors <- function(names, ...) {
  expressions <- lapply(list(...), function(stage) {
    if (inherits(stage, "formula")) {
      c(response_of(stage), term_offsets(stats::terms(stage, allowDotAsName = TRUE)))
    } else if (inherits(stage, "recipe")) {
      inputs <- unlist(lapply(stage$steps, `[[`, "inputs"))
      inputs[names(inputs) %in% recipe_columns(stage, "outcome")]
    }
  })
  used <- intersect(names, names_in(unlist(expressions)))
  if (length(used) > 0) {
    stop_pfi(
      "learner",
      "The workflow cannot be trained without {.field {used}}, which its outcome or offset uses.",
      i = "Choose other features with {.arg features_groups}."
    )
  }
}

formula_without <- function(formula, names) {
  terms <- stats::terms(formula, allowDotAsName = TRUE)
  parts <- lapply(attr(terms, "term.labels"), str2lang)
  uses <- vapply(parts, function(part) any(all.vars(part) %in% names), logical(1))
  if (all(uses)) {
    return(formula)
  }
  if ("." %in% all.vars(formula)) {
    for (part in c(parts[uses], rlang::syms(names))) {
      formula[[3]] <- call("-", formula[[3]], part)
    }
  } else {
    # Written afresh, since mgcv still fits a smooth that is subtracted.
    no_intercept <- if (attr(terms, "intercept") == 0) 0
    formula[[3]] <- sum_expression(c(parts[!uses], term_offsets(terms), no_intercept))
  }
  formula
}

recipe_without <- function(recipe, names) {
  predictors <- recipe_columns(recipe, "predictor")
  if (!any(predictors %in% names) || all(predictors %in% names)) {
    return(recipe)
  }
  recipes::update_role(
    recipe,
    !!!rlang::syms(intersect(predictors, names)),
    new_role = "left out",
    old_role = "predictor"
  )
}
