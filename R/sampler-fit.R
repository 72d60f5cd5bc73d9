# Learns each group's columns given the others, and turns that into the core's samplers.

# `columns` is a named list, and `members` lists each group's positions in it.
# Returns these with `descriptions`, `bases` and, by group and member, `fits`.
fit_samplers <- function(columns, members, object, seed) {
  descriptions <- describe_columns(columns)
  used <- lengths(members) > 0
  fitted <- from_core(core_fit_regressions(
    core_design(columns, descriptions),
    unname(members[used]),
    core_control(object$n_jobs)
  ))
  fits <- split(
    fitted$regressions,
    factor(rep(seq_along(members), lengths(members)), seq_along(members))
  )
  fits <- Map(
    function(fits, group) {
      lapply(fits, function(fit) {
        levels <- descriptions[[fit$column]]$levels
        learner <- object$sampler_learners[[if (is.null(levels)) "continuous" else "categorical"]]
        if (!is.null(learner) && length(group) < length(columns) && length(levels) != 1) {
          others <- vctrs::new_data_frame(columns[-group])
          y <- sampler_outcome(columns[[fit$column]], levels)
          fit$model <- train_learner(
            learner,
            training_rows(list(X = others, features = others, y = y, seed = seed))
          )
        }
        fit
      })
    },
    unname(fits),
    members
  )
  list(descriptions = descriptions, bases = fitted$bases, members = members, fits = fits)
}

# A column as the outcome of a user's learner.
sampler_outcome <- function(values, levels) {
  keys <- category_keys(values)
  if (is.null(levels)) {
    keys
  } else {
    factor(match(keys, levels), seq_along(levels), paste0("class", seq_along(levels)))
  }
}

# For `measure_perturbed()`: the `bytes` that each group's samplers take for a row, and a function
# to `make` those of some groups.
sampler_source <- function(samplers, columns, n_jobs, seed) {
  descriptions <- samplers$descriptions
  names(columns) <- names(descriptions)
  plain <- lapply(columns, unlabel)
  design <- core_design(plain, descriptions, samplers$bases)
  start_stream(seed, purpose = 3)
  uniform <- stats::runif(design$rows)
  make <- function(groups) {
    fits <- unlist(samplers$fits[groups], recursive = FALSE)
    expected <- from_core(core_predict_regressions(design, as.list(fits), core_control(n_jobs)))
    owner <- rep(groups, lengths(samplers$fits[groups]))
    made <- Map(
      function(fit, expected, group) {
        description <- descriptions[[fit$column]]
        if (!is.null(fit$model)) {
          y <- sampler_outcome(plain[[fit$column]], description$levels)
          expected <- learner_expectation(
            fit$model,
            plain[-samplers$members[[group]]],
            y,
            expected,
            seed
          )
        }
        build <- if (is.null(description$levels)) residual_sampler else category_sampler
        build(columns[[fit$column]], expected, description, uniform)
      },
      fits,
      expected,
      owner
    )
    lapply(groups, function(group) if (any(owner == group)) made[owner == group])
  }
  widths <- 2 + lengths(lapply(descriptions, `[[`, "levels"))
  list(
    make = make,
    bytes = vapply(samplers$members, function(members) 24 * sum(widths[members]), 1)
  )
}

# A user's `model` in place of the `default` predictions, for the rows that it can predict.
learner_expectation <- function(model, others, y, default, seed) {
  object <- PFI(model, if (is.factor(y)) "log_loss", engine = "predict")
  problem <- suppressMessages(new_problem(
    object,
    list(X = vctrs::new_data_frame(others), y = y, seed = seed)
  ))
  predicted <- decode_prediction(as.vector(problem$baseline), problem$target, 1, TRUE)
  if (!is.factor(y)) {
    return(replace(default, problem$rows, predicted))
  }
  default <- matrix(default, length(y), dimnames = list(NULL, levels(y)))
  default[problem$rows, ] <- 0
  default[problem$rows, colnames(predicted)] <- predicted
  default
}

residual_sampler <- function(column, centre, description, uniform) {
  values <- as.double(category_keys(unlabel(column)))
  if (any(is.infinite(values))) {
    stop_pfi("column", "{.fn CFI} cannot draw a feature that has infinite values.")
  }
  residual <- values - centre
  known <- is.finite(residual)
  # A donor without a value lends the residual of a row that has one.
  residual[!known] <- c(residual[known], 0)[pmax(1, ceiling(uniform[!known] * sum(known)))]
  bounds <- range(description$range, values, finite = TRUE)
  list(
    centre = replace(centre, !known, NaN),
    residual = residual,
    lower = bounds[1],
    upper = bounds[2],
    whole = description$whole || is.integer(unclass(column))
  )
}

# Only the categories in `column` are drawn, since the model is known to predict those.
category_sampler <- function(column, probabilities, description, uniform) {
  keys <- category_keys(unlabel(column))
  first <- which(!duplicated(keys))
  own <- match(keys, keys[first])
  rows <- length(keys)
  shares <- tabulate(own) / rows
  learnt <- match(keys[first], description$levels)
  is_learnt <- !is.na(learnt)
  chances <- matrix(shares, rows, length(first), byrow = TRUE)
  known <- matrix(probabilities, rows)[, learnt[is_learnt], drop = FALSE] + 1e-12
  chances[, is_learnt] <- known / rowSums(known) * sum(shares[is_learnt])
  cumulative <- chances
  for (category in seq_along(first)[-1]) {
    cumulative[, category] <- cumulative[, category - 1] + chances[, category]
  }
  # A donor passes on where its own category lies in its own distribution, as a residual does.
  at_own <- cbind(seq_len(rows), own)
  place <- cumulative[at_own] - uniform * chances[at_own]
  list(
    pool = vctrs::vec_slice(column, first),
    cumulative = cumulative,
    quantile = (rank(place, ties.method = "first") - 0.5) / rows
  )
}
