# Scores the groups at positions `chosen` through the model's predict function.
run_callback <- function(problem, job, chosen, object) {
  data <- problem$data
  columns <- problem$columns[chosen]
  independent <- problem$independent %||%
    is_batch_independent(problem$predictor, data, problem$prediction)
  shared <- list(
    data = data,
    columns = columns,
    pools = sampler_pools(job$samplers[chosen]),
    model = portable_model(problem, object)
  )
  queue <- task_queue(batch_runner, shared, user_code(object, problem$adapter))
  engine <- list(
    baseline = problem$baseline,
    # Cutting wide data into parts would cost more than the one copy that it saves.
    batch_rows = if (independent) max(problem$batch_size, min(nrow(data), most_batch_rows)),
    value_keys = function(group) value_keys(data, columns[[group]]),
    window = queue$window,
    submit = queue$submit,
    collect = function(handle) encode_prediction(queue$collect(handle), problem$target)
  )
  job$samplers <- core_samplers(job$samplers[chosen], seq_along)
  job$exact_limit <- limits$exact_callback
  # Starting threads would take longer than scoring a small job.
  n_jobs <- if (job$rows * length(chosen) * min(job$n_permutations, job$rows) < 1e5) {
    1
  } else {
    object$n_jobs
  }
  outcome <- core_callback_importance(job, engine, core_control(n_jobs))
  from_core(outcome, names(columns), loss_names(problem))
}

# What `call_model()` needs. A built-in adapter's functions hold the model once more, so daemons
# are sent the method's name instead.
portable_model <- function(problem, object) {
  model <- environment(problem$predictor)$model
  is_built_in <- problem$method != "function" &&
    identical(topenv(environment(model$predict)), topenv())
  if (has_daemons() && is_built_in) {
    model[c("predict", "options")] <- list(problem$method, object$adapter_options)
  }
  model
}

# Returns `function(batch)`, which builds a batch and predicts it.
batch_runner <- function(data, columns, pools, model) {
  if (is.character(model$predict)) {
    model$predict <- load_adapter(model$estimator, model$options)[[model$predict]]
  }
  build <- batch_builder(data, columns)
  use <- function(built) check_prediction_rows(call_model(built, model), nrow(built))
  is_tall <- nrow(data) > most_batch_rows
  function(batch) {
    if (is_tall) {
      free_batches()
    }
    build(with_pools(batch, pools), use)
  }
}

loss_names <- function(problem) {
  vapply(problem$losses, `[[`, "", "name")
}
