# Learns each group's columns given the others.

# `columns` is a named list, `members` lists each group's positions in it, and `learners` holds the
# user's learner, if any, for each kind of column.
# Returns the `members`, `descriptions`, `bases` and, by group and member, the `fits`.
fit_samplers <- function(columns, members, learners, n_jobs, seed) {
  descriptions <- describe_columns(columns)
  learner_for <- function(column, group) {
    levels <- descriptions[[column]]$levels
    if (length(group) < length(columns) && length(levels) != 1) {
      learners[[if (is.null(levels)) "continuous" else "categorical"]]
    }
  }
  chosen <- lapply(members, function(group) lapply(group, learner_for, group))
  by_ridge <- which(vapply(chosen, function(own) any(vapply(own, is.null, TRUE)), TRUE))
  ridge <- if (length(by_ridge) > 0) {
    design <- core_design(columns, descriptions)
    from_core(core_fit_regressions(design, unname(members[by_ridge]), core_control(n_jobs)))
  }
  owners <- factor(rep(by_ridge, lengths(members)[by_ridge]), seq_along(members))
  fit_group <- function(group, learners, regressions) {
    lapply(seq_along(group), function(member) {
      if (is.null(learners[[member]])) {
        return(c(regressions[[member]], kind = "ridge"))
      }
      column <- group[member]
      y <- sampler_outcome(columns[[column]], descriptions[[column]]$levels)
      training <- new_training(vctrs::new_data_frame(columns[-group]), y, integer(), seed)
      list(column = column, model = train_learner(learners[[member]], training), kind = "learner")
    })
  }
  fits <- Map(fit_group, unname(members), chosen, split(as.list(ridge$regressions), owners))
  list(descriptions = descriptions, bases = ridge$bases, members = members, fits = fits)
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

check_dense <- function(view) {
  if (is_sparse(view$data)) {
    stop_pfi("data", "{.fn CFI} draws dense columns, so {.arg X} must not be sparse.")
  }
}
