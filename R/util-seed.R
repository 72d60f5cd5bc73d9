# A seed from `random_state` (a number or NULL), or else from R's generator.
resolve_seed <- function(random_state) {
  as.double(random_state %||% sample.int(.Machine$integer.max, 1))
}

# Starts R's generator on stream number `purpose` of `seed`, the same in every process.
# The seed is scrambled so as not to replay the numbers that `set.seed(seed)` put in the data.
start_stream <- function(seed, purpose = 0) {
  modulus <- .Machine$integer.max
  scrambled <- ((seed %% modulus) * 48271 + purpose * 69621 + 12345) %% modulus
  set.seed(scrambled, "Mersenne-Twister", "Inversion", "Rejection")
}
