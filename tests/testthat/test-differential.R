count <- as.integer(Sys.getenv("PFI_DIFFERENTIAL_SEEDS", "15"))

for (name in names(differential_models)) {
  test_that(paste("every engine gives what plain R gives, on random cases of", name), {
    # The cases follow the libraries' versions, and a new one must not fail CRAN's checks by chance.
    skip_on_cran()
    entry <- differential_models[[name]]
    needs("survival", "yardstick", entry$packages)
    seeds <- seq_len(if (entry$slow) ceiling(count / 3) else count)
    checks <- lapply(seeds, check_case, name = name)
    part <- function(field) unlist(lapply(checks, `[[`, field))
    expect(length(part("faults")) == 0, paste(part("faults"), collapse = "\n"))
    # Otherwise little was compared, or only the callback with itself.
    expect_gte(mean(part("compared")), 0.5)
    expect_gte(mean(part("native")), entry$native)
  })
}
