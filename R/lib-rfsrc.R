#' @export
pfi_adapter.rfsrc <- function(estimator, ...) {
  packages <- use_library("randomForestSRC")
  forest <- rfsrc_forest(estimator)
  family <- estimator$family
  classes <- if (family == "class") levels(forest$yvar)
  grid <- forest$time.interest
  own <- adapter_predict(seed = -1, ...)
  predict <- function(estimator, X) {
    require_rfsrc(estimator)
    own(estimator, X)
  }
  predicted <- function(estimator, X) {
    values <- predict(estimator, X)$predicted
    if (is.null(classes)) as.vector(values) else values
  }
  new_pfi_adapter(
    predict = if (is.null(classes)) predicted,
    predict_proba = if (!is.null(classes)) predicted,
    predict_survival = if (startsWith(family, "surv")) {
      function(estimator, X, times) {
        survival_steps(predict(estimator, X)$survival, grid, times)
      }
    },
    meaning = if (startsWith(family, "surv")) {
      "risk"
    } else if (is.null(classes)) {
      "mean"
    },
    classes = classes,
    cutoffs = if (isTRUE(list(...)[["rfq"]] %||% forest$rfq)) rfsrc_cutoffs(forest$yvar),
    inputs = adapter_inputs(estimator$xvar.names, prototypes = rfsrc_prototypes(forest)),
    outcome = rfsrc_outcome(family, estimator$yvar.names),
    independent = ...length() == 0,
    # The library returns two whole curves for each row.
    batch_rows = max(2^10, most_batch_rows %/% max(1, length(grid) %/% 16)),
    packages = packages,
    validate = function(estimator) {
      require_rfsrc(estimator)
      values <- rfsrc_leaves(forest) %||% numeric(sum(forest$leafCount))
      native_check(rfsrc_trees(forest, values), length(forest$xvar.names))
    },
    native = rfsrc_native,
    trained_on = training_check(function(estimator, X, y) {
      # An anonymous forest has no columns.
      if (!is.null(forest$xvar)) {
        holds_rows(row_record(forest$xvar, data.frame(forest$yvar)[[1]]), X, one_column(y))
      }
    }),
    bag = rfsrc_bag
  )
}

# The library takes the columns that its formula names, and ignores what is done to them there.
rfsrc_outcome <- function(family, names) {
  columns <- rlang::syms(names)
  if (family == "surv") {
    bquote(survival::Surv(.(columns[[1]]), .(columns[[2]]) > 0))
  } else if (family %in% c("regr", "class")) {
    columns[[1]]
  }
}

# `imbalanced()` picks the rarer class once its probability reaches its share in training.
# Its cutoff is a hair lower, so that it wins a tie.
rfsrc_cutoffs <- function(y) {
  shares <- tabulate(y, nlevels(y)) / length(y)
  replace(shares, which.min(shares), min(shares) * (1 - 1e-9))
}

rfsrc_prototypes <- function(forest) {
  factors <- forest$xvar.factor
  prototypes <- lapply(rlang::set_names(as.character(forest$xvar.names)), function(name) numeric())
  prototypes[factors[["factor"]]] <- lapply(factors[["levels"]], factor_prototype)
  prototypes[factors[["order"]]] <- lapply(factors$order.levels, factor_prototype, ordered = TRUE)
  prototypes
}

# Survival `curves`, which have a column for each time of the `grid`, at other `times`.
survival_steps <- function(curves, grid, times) {
  steps <- findInterval(times, grid)
  values <- curves[, pmax(steps, 1L), drop = FALSE]
  values[, steps == 0] <- 1
  values
}
