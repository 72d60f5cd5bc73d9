# Readies the default test of CFI, LOCO and LOCI, the generalised covariance measure.

# What the test reads, for the rows that were scored:
# * `columns`: a list of those to adjust for; `sources`: their positions in `X`.
# * `groups`: each group's positions in `X`, by name. `given`: the offset and the strata.
# * `trials`: for each loss, from `new_trial()`.
# * `set`: NULL to adjust for all the other columns, or the positions in `X` of those to adjust for.
# * `obstacle`: a name in `no_test_reasons`, if the test has no valid form.
new_evidence <- function(columns, sources, groups, given, trials, obstacle = NULL, set = NULL) {
  as.list(environment())
}

# The columns that a test may adjust for: those at `inputs` of `data`, which are at `sources` in
# `X`.
new_adjustment <- function(data, inputs, sources, set = NULL) {
  as.list(environment())
}

# The evidence for a `problem` under an `adjustment`. `references` holds, for each scoring and
# group, the prediction that it is compared with. `is_refit` says that those come from other fits.
problem_evidence <- function(problem, adjustment, groups, references, is_refit) {
  data <- adjustment$data
  inputs <- adjustment$inputs
  strata <- problem$sample$strata
  by_scoring <- Map(
    function(scoring, references) {
      lapply(scoring$losses, new_trial, scoring$target, scoring$baseline, references, is_refit)
    },
    problem$scorings,
    references
  )
  trials <- do.call(c, by_scoring)[order(unlist(all_losses(problem$scorings)$slots))]
  is_dense <- !is_sparse(data) || as.double(nrow(data)) * length(inputs) <= 1e8
  columns <- if (is_dense) columns_at(data, inputs)
  is_plain <- function(values) is.atomic(values) && !is.complex(values)
  obstacle <- if (any(vapply(trials, is.null, TRUE))) {
    "outcome"
  } else if (!is_dense || !all(vapply(columns, is_plain, TRUE))) {
    "columns"
  } else if (max(0, strata) > most_categories) {
    "strata"
  }
  given <- list(offset = problem$view$offset, strata = if (!is.null(strata)) factor(strata))
  new_evidence(columns, adjustment$sources, groups, given, trials, obstacle, adjustment$set)
}

# A loss's `outcome`, `prediction` and `references` as matrices of one shape, and their `scale`;
# NULL if they have none.
new_trial <- function(loss, target, baseline, references, is_refit) {
  rows <- length(loss$truth)
  classes <- length(target$classes)
  indicators <- function(codes, width) outer(codes, classes - rev(seq_len(width)), "==") + 0
  is_label <- target$meaning == "class"
  outputs <- if (is_label) seq_len(classes) else loss$outputs
  if (classes > 0 && !is_label) {
    outputs <- seq_len(NCOL(baseline))
  }
  # With two classes, the second says it all.
  outputs <- if (classes == 2) utils::tail(outputs, 1) else outputs
  shaped <- function(values) {
    if (is_label && length(values) == rows) {
      values <- indicators(values, classes)
    }
    matrix(as.double(values), rows)[, outputs, drop = FALSE]
  }
  if (
    target$task %in% c("survival", "censored") || length(outputs) != if (classes > 2) classes else 1
  ) {
    return(NULL)
  }
  list(
    scale = if (target$meaning == "probability") {
      "logit"
    } else if (target$meaning == "quantile" || !is.null(loss$quantile)) {
      "quantile"
    } else {
      "plain"
    },
    outcome = if (classes > 0) indicators(loss$truth, length(outputs)) else cbind(loss$truth),
    is_tangled = is_refit || classes > 0,
    prediction = shaped(baseline),
    references = lapply(references, shaped)
  )
}

# The test's statistic for each group and loss.
covariance_statistics <- function(evidence, sample, n_jobs) {
  if (length(evidence$sources) == 0) {
    return(marginal_statistics(evidence, sample))
  }
  if (!is.null(evidence$set)) {
    return(unlist(lapply(seq_along(evidence$groups), function(group) {
      covariance_statistics(group_evidence(evidence, group), sample, n_jobs)
    })))
  }
  columns <- lapply(c(evidence$columns, Filter(length, evidence$given)), function(values) {
    if (is.matrix(values)) columns_at(unclass(values), seq_len(ncol(values))) else list(values)
  })
  sources <- rep(evidence$sources, lengths(columns)[seq_along(evidence$sources)])
  columns <- lapply(do.call(c, unname(columns)), unlabel)
  names(columns) <- seq_along(columns)
  members <- split(
    seq_along(sources),
    factor(sources, seq_len(max(sources, unlist(evidence$groups))))
  )
  # Losses that read the same prediction share a test.
  trials <- evidence$trials
  first <- first_identical(trials)
  test <- list(
    groups = lapply(unname(evidence$groups), function(group) {
      sort(as.integer(unlist(members[group])))
    }),
    trials = trials[unique(first)],
    weights = sample$weights %||% rep(1, sample$size),
    clusters = sample$clusters,
    folds = sample$folds %||% rep(1L, sample$size)
  )
  design <- core_design(columns, describe_columns(columns))
  statistics <- from_core(core_covariance_test(design, test, core_control(n_jobs)))
  as.vector(matrix(statistics, length(test$trials))[match(first, unique(first)), ])
}

# The statistic where nothing is adjusted for, and each reference is the group's own prediction.
marginal_statistics <- function(evidence, sample) {
  weights <- sample$weights %||% rep(1, sample$size)
  folds <- sample$folds %||% rep(1L, sample$size)
  centred <- function(values) {
    # Measuring from a fold's first row keeps a constant at exactly zero.
    values <- values - values[match(folds, folds), , drop = FALSE]
    values - (rowsum(weights * values, folds) / drop(rowsum(weights, folds)))[folds, , drop = FALSE]
  }
  by_trial <- lapply(evidence$trials, function(trial) {
    outcome <- weights * centred(trial$outcome)
    products <- vapply(
      trial$references,
      function(alone) rowSums(outcome * centred(alone)),
      numeric(sample$size)
    )
    means <- colMeans(products)
    errors <- influence_spreads(
      products - rep(means, each = sample$size),
      sample$clusters
    )$std_error
    ifelse(errors > 0, means / errors, -Inf)
  })
  as.vector(do.call(rbind, by_trial))
}

# The `evidence` on one group, with only its own columns and those of the set.
group_evidence <- function(evidence, group) {
  kept <- evidence$sources %in% c(evidence$set, evidence$groups[[group]])
  own <- function(trial) replace(trial, "references", list(trial$references[group]))
  new_evidence(
    evidence$columns[kept],
    evidence$sources[kept],
    evidence$groups[group],
    evidence$given,
    lapply(evidence$trials, own)
  )
}

# The evidence of several folds as one. `rows` are theirs in `X`, and `names` all their groups.
pool_evidence <- function(all, names, X, rows, strata) {
  # A fold's model may have missed a rare class.
  widths <- lapply(all, function(fold) lapply(fold$trials, function(trial) ncol(trial$outcome)))
  obstacle <- c(unlist(lapply(all, `[[`, "obstacle")), if (length(unique(widths)) > 1) "outcome")[1]
  sources <- unique(unlist(lapply(all, `[[`, "sources")))
  groups <- do.call(c, lapply(all, `[[`, "groups"))[names]
  if (!is.null(obstacle) || max(0, strata) > most_categories) {
    return(new_evidence(NULL, sources, groups, NULL, NULL, obstacle %||% "strata"))
  }
  stacked <- function(part) do.call(vctrs::vec_c, unname(lapply(all, part)))
  trials <- lapply(seq_along(all[[1]]$trials), function(loss) {
    references <- lapply(all, function(fold) {
      trial <- fold$trials[[loss]]
      # A model that does not list a feature does not read it, and with it alone is constant.
      absent <- trial$prediction * (length(sources) > 0)
      lapply(trial$references[match(names, names(fold$groups))], `%||%`, absent)
    })
    list(
      scale = all[[1]]$trials[[loss]]$scale,
      is_tangled = all[[1]]$trials[[loss]]$is_tangled,
      outcome = stacked(function(fold) fold$trials[[loss]]$outcome),
      prediction = stacked(function(fold) fold$trials[[loss]]$prediction),
      references = unname(do.call(Map, c(list(rbind), references)))
    )
  })
  given <- list(
    offset = stacked(function(fold) fold$given$offset),
    strata = if (!is.null(strata)) factor(strata)
  )
  new_evidence(
    columns_at(take_rows(X, rows), sources),
    sources,
    groups,
    given,
    trials,
    set = all[[1]]$set
  )
}
