# Shares a problem's groups out between the native engines and the callback.

# Returns the `parts` of the result, and the `reason` why any did not go native. `settings` holds
# `engine` and `n_jobs`. Conditional sampling gives `draws`, from `sampler_source()`.
run_engines <- function(problem, plan, settings, draws = NULL) {
  members <- draws$members %||% problem$members
  all <- seq_along(members)
  runs <- if (is.null(draws)) list(all) else runs_within_budget(draws$bytes * plan$rows)
  memory <- memory_budget() / if (length(runs) > 1) 2 else 1
  slots <- all_losses(problem$scorings)$slots
  natives <- lapply(problem$scorings, function(scoring) {
    if (settings$engine != "predict") {
      or_callback(settings, plan_native(problem, scoring, members))
    }
  })
  parts <- list()
  for (groups in runs) {
    samplers <- vector("list", length(all))
    if (!is.null(draws)) {
      samplers[groups] <- draws$make(groups)
    }
    for (position in seq_along(natives)) {
      run <- function(engine, groups, ...) {
        task <- new_task(members[groups], samplers[groups], memory, settings$n_jobs)
        runner <- if (engine == "native") run_native else run_callback
        scoring <- problem$scorings[[position]]
        estimates <- runner(problem, scoring, scoring_plan(plan, scoring$target), task, ...)
        parts[[length(parts) + 1]] <<- new_part(estimates, groups, slots[[position]], engine)
      }
      native <- natives[[position]]
      chosen <- intersect(groups, native$groups)
      if (length(chosen) > 0) {
        natives[[position]] <- or_callback(settings, {
          run("native", chosen, native$import)
          native
        })
      }
      rest <- setdiff(groups, natives[[position]]$groups)
      if (length(rest) > 0) {
        run("predict", rest)
      }
    }
  }
  list(parts = parts, reason = unlist(lapply(natives, `[[`, "reason"))[1])
}

scoring_plan <- function(plan, target) {
  c(plan, if (plan$needs_references) list(keep_predictions = label_count(target)))
}
