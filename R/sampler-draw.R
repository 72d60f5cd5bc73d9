# Turns fitted samplers into the core's, for the evaluation rows.

# For `run_engines()`: each group's `members` in `data`, the `bytes` that its samplers take for a
# row, and a function to `make` those of some groups. `inputs` are the samplers' columns in `data`.
sampler_source <- function(samplers, data, inputs, n_jobs, seed) {
  descriptions <- samplers$descriptions
  columns <- stats::setNames(columns_at(data, inputs), names(descriptions))
  plain <- lapply(columns, unlabel)
  design <- core_design(plain, descriptions, samplers$bases)
  start_stream(seed, purpose = 3)
  uniform <- stats::runif(design$rows)
  make <- function(groups) {
    fits <- as.list(unlist(samplers$fits[groups], recursive = FALSE))
    owner <- rep(groups, lengths(samplers$fits[groups]))
    by_ridge <- vapply(fits, `[[`, "", "kind") == "ridge"
    expected <- vector("list", length(fits))
    if (any(by_ridge)) {
      expected[by_ridge] <- from_core(core_predict_regressions(
        design,
        fits[by_ridge],
        core_control(n_jobs)
      ))
    }
    made <- Map(
      function(fit, expected, group) {
        description <- descriptions[[fit$column]]
        if (fit$kind == "learner") {
          y <- sampler_outcome(plain[[fit$column]], description$levels)
          others <- vctrs::new_data_frame(plain[-samplers$members[[group]]])
          expected <- list(values = learner_expectation(fit$model, others, y, seed))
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
    members = lapply(samplers$members, function(members) unname(inputs[members])),
    make = make,
    bytes = vapply(samplers$members, function(members) 24 * sum(widths[members]), 1)
  )
}

# Several results of `sampler_source()` as one for the named `members`. Groups in none are swapped.
join_sources <- function(sources, members) {
  places <- lapply(sources, function(source) match(names(source$members), names(members)))
  bytes <- numeric(length(members))
  for (position in seq_along(sources)) {
    known <- !is.na(places[[position]])
    members[places[[position]][known]] <- sources[[position]]$members[known]
    bytes[places[[position]][known]] <- sources[[position]]$bytes[known]
  }
  make <- function(groups) {
    made <- vector("list", length(groups))
    for (position in seq_along(sources)) {
      own <- which(places[[position]] %in% groups)
      if (length(own) > 0) {
        made[match(places[[position]][own], groups)] <- sources[[position]]$make(own)
      }
    }
    made
  }
  list(members = members, make = make, bytes = bytes)
}

# What the user's `estimator` expects of `y` in each row of `others`: its mean, or each level's
# probability. A row that it cannot predict gets the overall ones.
learner_expectation <- function(estimator, others, y, seed) {
  model <- bind_model(estimator)
  loss <- builtin_loss(if (is.factor(y)) "log_loss" else "mse")
  output <- loss_output(loss, model$adapter, NULL)
  view <- suppressMessages(align_view(model, others))
  predicted <- predict_usable(list(new_predictor(model, output, seed)), view, !is.na(y))
  prediction <- predicted$outputs[[1]]$prediction
  rows <- predicted$rows
  target <- suppressMessages(match_target(y[rows], prediction, model$adapter, output, is.factor(y)))
  values <- encode_prediction(prediction, target)
  check_loss_fits(loss, target, values, "the imputation model", model$adapter$probability_hint)
  values <- decode_prediction(as.vector(values), target, 1, TRUE)
  if (!is.factor(y)) {
    return(replace(rep(mean(y[rows]), length(y)), rows, values))
  }
  shares <- matrix(tabulate(y, nlevels(y)) / sum(!is.na(y)), length(y), nlevels(y), byrow = TRUE)
  shares[rows, ] <- 0
  shares[rows, match(colnames(values), levels(y))] <- values
  shares
}

residual_sampler <- function(column, expected, description, uniform) {
  values <- as.double(category_keys(unlabel(column)))
  if (any(is.infinite(values))) {
    stop_pfi("column", "{.fn CFI} cannot draw a feature that has infinite values.")
  }
  centre <- expected$values
  spread <- expected$spread %||% rep(1, length(values))
  residual <- (values - centre) / spread
  known <- is.finite(residual)
  # A donor without a value lends the residual of a row that has one.
  residual[!known] <- c(residual[known], 0)[pmax(1, ceiling(uniform[!known] * sum(known)))]
  bounds <- range(description$range, values, finite = TRUE)
  list(
    centre = replace(centre, !known, NaN),
    spread = spread,
    residual = residual,
    lower = bounds[1],
    upper = bounds[2],
    whole = description$whole || is.integer(unclass(column))
  )
}

# Only the categories in `column` are drawn, since the model is known to predict those. Those that
# the sampler did not learn are passed on as they are, so the memory does not grow with them.
category_sampler <- function(column, expected, description, uniform) {
  keys <- category_keys(unlabel(column))
  first <- which(!duplicated(keys))
  learnt <- match(keys[first], description$levels)
  first <- first[order(is.na(learnt))]
  learnt <- learnt[!is.na(learnt)]
  if (length(learnt) == 0) {
    chances <- matrix(1, length(keys))
  } else {
    chances <- matrix(expected$values, length(keys))[, learnt, drop = FALSE] + 1e-12
    chances <- chances / rowSums(chances)
  }
  cumulative <- chances
  for (category in seq_along(learnt)[-1]) {
    cumulative[, category] <- cumulative[, category - 1] + chances[, category]
  }
  own <- match(keys, keys[first])
  common <- which(own <= length(learnt))
  # A donor passes on where its own category lies in its own distribution, as a residual does.
  at_own <- cbind(common, own[common])
  place <- cumulative[at_own] - uniform[common] * chances[at_own]
  list(
    pool = vctrs::vec_slice(column, first),
    cumulative = cumulative,
    quantile = replace(own - 1, common, (rank(place, ties.method = "first") - 0.5) / length(common))
  )
}
