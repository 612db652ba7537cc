/* ROW(name, format, expression) makes _core.name(...), which takes its arguments by position.
 * binding.h explains the format. The expression has them in `v`, with the scope `s` and the
 * `device`, and gives an array, a struct of arrays (a tuple) or a status (None). */

/* Handles and devices. */
ROW(copy, "a", fr_array_dup(s, v[0].array))
ROW(stop_gradient, "a", fr_stop_gradient(s, v[0].array))
ROW(to_device, "~aD", fr_to_device(s, v[0].array))
ROW(set_memory_limit, "~uD", fr_device_set_memory_limit(device, v[0].natural))
ROW(reset_peak_memory, "D", fr_device_reset_peak(device))
ROW(trim_memory, "~D", fr_device_trim(device))

/* Creation. */
ROW(placeholder, "stD", fr_placeholder(s, v[0].ints, v[1].dtype))
ROW(empty, "stD", fr_empty(s, v[0].ints, v[1].dtype))
ROW(zeros, "stD", fr_zeros(s, v[0].ints, v[1].dtype))
ROW(ones, "stD", fr_ones(s, v[0].ints, v[1].dtype))
ROW(full, "satD", fr_full(s, v[0].ints, v[1].array, v[2].dtype))
ROW(zeros_like, "at", fr_zeros_like(s, v[0].array, v[1].dtype))
ROW(ones_like, "at", fr_ones_like(s, v[0].array, v[1].dtype))
ROW(full_like, "aat", fr_full_like(s, v[0].array, v[1].array, v[2].dtype))
ROW(arange, "iiitD", fr_arange(s, v[0].integer, v[1].integer, v[2].integer, v[3].dtype))
ROW(arange_float, "ffftD", fr_arange_float(s, v[0].real, v[1].real, v[2].real, v[3].dtype))
ROW(linspace, "ffibtD", fr_linspace(s, v[0].real, v[1].real, v[2].integer, v[3].flag, v[4].dtype))
ROW(linspace_complex, "ffffibtD",
    fr_linspace_complex(s, v[0].real, v[1].real, v[2].real, v[3].real, v[4].integer, v[5].flag,
                        v[6].dtype))
ROW(eye, "iiktD", fr_eye(s, v[0].integer, v[1].integer, v[2].integer, v[3].dtype))
ROW(tril, "ak", fr_tril(s, v[0].array, v[1].integer))
ROW(triu, "ak", fr_triu(s, v[0].array, v[1].integer))

/* Elementwise, beyond elementwise.c's. */
ROW(astype, "at", fr_astype(s, v[0].array, v[1].dtype))
ROW(clip, "aaa", fr_clip(s, v[0].array, v[1].array, v[2].array))
ROW(where, "aaa", fr_where(s, v[0].array, v[1].array, v[2].array))

/* Views and joins. */
ROW(reshape, "as", fr_reshape(s, v[0].array, v[1].ints))
ROW(permute_dims, "as", fr_permute_dims(s, v[0].array, v[1].ints))
ROW(broadcast_to, "as", fr_broadcast_to(s, v[0].array, v[1].ints))
ROW(expand_dims, "as", fr_expand_dims(s, v[0].array, v[1].ints))
ROW(squeeze, "ax", fr_squeeze(s, v[0].array, v[1].ints))
ROW(flip, "ax", fr_flip(s, v[0].array, v[1].ints))
ROW(moveaxis, "ass", fr_moveaxis(s, v[0].array, v[1].ints, v[2].ints))
ROW(roll, "asx", fr_roll(s, v[0].array, v[1].ints, v[2].ints))
ROW(tile, "as", fr_tile(s, v[0].array, v[1].ints))
ROW(concat, "Ai", fr_concat(s, v[0].arrays.items, v[0].arrays.count, v[1].integer))
ROW(stack, "Ai", fr_stack(s, v[0].arrays.items, v[0].arrays.count, v[1].integer))
ROW(pad, "assa", fr_pad(s, v[0].array, v[1].ints, v[2].ints, v[3].array))

/* Reductions. */
ROW(sum, "axb", fr_sum(s, v[0].array, v[1].ints, v[2].flag))
ROW(prod, "axb", fr_prod(s, v[0].array, v[1].ints, v[2].flag))
ROW(mean, "axb", fr_mean(s, v[0].array, v[1].ints, v[2].flag))
ROW(max, "axb", fr_max(s, v[0].array, v[1].ints, v[2].flag))
ROW(min, "axb", fr_min(s, v[0].array, v[1].ints, v[2].flag))
ROW(argmax, "axb", fr_argmax(s, v[0].array, v[1].ints, v[2].flag))
ROW(argmin, "axb", fr_argmin(s, v[0].array, v[1].ints, v[2].flag))
ROW(all, "axb", fr_all(s, v[0].array, v[1].ints, v[2].flag))
ROW(any, "axb", fr_any(s, v[0].array, v[1].ints, v[2].flag))
ROW(cumulative_sum, "aib", fr_cumulative_sum(s, v[0].array, v[1].integer, v[2].flag))
ROW(cumulative_prod, "aib", fr_cumulative_prod(s, v[0].array, v[1].integer, v[2].flag))

/* Statistics. */
ROW(var, "axfb", fr_var(s, v[0].array, v[2].real, v[1].ints, v[3].flag))
ROW(std, "axfb", fr_std(s, v[0].array, v[2].real, v[1].ints, v[3].flag))
ROW(count_nonzero, "axb", fr_count_nonzero(s, v[0].array, v[1].ints, v[2].flag))
ROW(logsumexp, "axb", fr_logsumexp(s, v[0].array, v[1].ints, v[2].flag))
ROW(softmax, "ax", fr_softmax(s, v[0].array, v[1].ints))
ROW(log_softmax, "ax", fr_log_softmax(s, v[0].array, v[1].ints))
ROW(diff, "aiioo",
    fr_diff(s, v[0].array, v[2].integer, v[1].integer, optional(&v[3]), optional(&v[4])))

/* Indexing. */
ROW(take, "aai", fr_take(s, v[0].array, v[1].array, v[2].integer))
ROW(take_along_axis, "aai", fr_take_along_axis(s, v[0].array, v[1].array, v[2].integer))

/* Shapes that depend on values. */
ROW(nonzero, "~a", fr_nonzero(s, v[0].array))
ROW(repeat, "~aai", fr_repeat(s, v[0].array, v[1].array, v[2].integer))
ROW(unique_values, "~a", fr_unique_values(s, v[0].array))
ROW(unique_counts, "~a", fr_unique_counts(s, v[0].array))
ROW(unique_inverse, "~a", fr_unique_inverse(s, v[0].array))
ROW(unique_all, "~a", fr_unique_all(s, v[0].array))

/* Sorting and searching. */
ROW(sort, "aib", fr_sort(s, v[0].array, v[1].integer, v[2].flag))
ROW(argsort, "aib", fr_argsort(s, v[0].array, v[1].integer, v[2].flag))
ROW(topk, "aiib", fr_topk(s, v[0].array, v[1].integer, v[2].integer, v[3].flag))
ROW(searchsorted, "aai", fr_searchsorted(s, v[0].array, v[1].array, (fr_side)v[2].integer))
ROW(searchsorted_by, "aaai",
    fr_searchsorted_by(s, v[0].array, v[1].array, v[2].array, (fr_side)v[3].integer))
ROW(isin, "aab", fr_isin(s, v[0].array, v[1].array, v[2].flag))

/* Contractions. */
ROW(tensordot, "aass", fr_tensordot(s, v[0].array, v[1].array, v[2].ints, v[3].ints))
ROW(vecdot, "aai", fr_vecdot(s, v[0].array, v[1].array, v[2].integer))
ROW(einsum, "TA", fr_einsum(s, v[0].text, v[1].arrays.items, v[1].arrays.count))

/* Linear algebra. */
ROW(outer, "aa", fr_outer(s, v[0].array, v[1].array))
ROW(cross, "aai", fr_cross(s, v[0].array, v[1].array, v[2].integer))
ROW(matrix_power, "ai", fr_matrix_power(s, v[0].array, v[1].integer))
ROW(diagonal, "ak", fr_diagonal(s, v[0].array, v[1].integer))
ROW(trace, "akt", fr_trace(s, v[0].array, v[1].integer, v[2].dtype))
ROW(vector_norm, "afxb", fr_vector_norm(s, v[0].array, v[1].real, v[2].ints, v[3].flag))
ROW(matrix_norm, "aib", fr_matrix_norm(s, v[0].array, (fr_matrix_norm_kind)v[1].integer, v[2].flag))
ROW(solve, "aa", fr_solve(s, v[0].array, v[1].array))
ROW(inv, "a", fr_inv(s, v[0].array))
ROW(det, "a", fr_det(s, v[0].array))
ROW(slogdet, "a", fr_slogdet(s, v[0].array))
ROW(cholesky, "ab", fr_cholesky(s, v[0].array, v[1].flag))
ROW(qr, "ab", fr_qr(s, v[0].array, v[1].flag))
ROW(eigh, "a", fr_eigh(s, v[0].array))
ROW(eigvalsh, "a", fr_eigvalsh(s, v[0].array))
ROW(eig, "a", fr_eig(s, v[0].array))
ROW(eigvals, "a", fr_eigvals(s, v[0].array))
ROW(svd, "ab", fr_svd(s, v[0].array, v[1].flag))
ROW(svdvals, "a", fr_svdvals(s, v[0].array))
ROW(pinv, "ao", fr_pinv(s, v[0].array, optional(&v[1])))
ROW(matrix_rank, "ao", fr_matrix_rank(s, v[0].array, optional(&v[1])))

/* Fourier transforms. */
ROW(fft, "aiii", fr_fft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(ifft, "aiii", fr_ifft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(rfft, "aiii", fr_rfft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(irfft, "aiii", fr_irfft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(hfft, "aiii", fr_hfft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(ihfft, "aiii", fr_ihfft(s, v[0].array, v[1].integer, v[2].integer, (fr_fft_norm)v[3].integer))
ROW(fftn, "axxi", fr_fftn(s, v[0].array, v[1].ints, v[2].ints, (fr_fft_norm)v[3].integer))
ROW(ifftn, "axxi", fr_ifftn(s, v[0].array, v[1].ints, v[2].ints, (fr_fft_norm)v[3].integer))
ROW(rfftn, "axxi", fr_rfftn(s, v[0].array, v[1].ints, v[2].ints, (fr_fft_norm)v[3].integer))
ROW(irfftn, "axxi", fr_irfftn(s, v[0].array, v[1].ints, v[2].ints, (fr_fft_norm)v[3].integer))
ROW(fftfreq, "iftD", fr_fftfreq(s, v[0].integer, v[1].real, v[2].dtype))
ROW(rfftfreq, "iftD", fr_rfftfreq(s, v[0].integer, v[1].real, v[2].dtype))
ROW(fftshift, "ax", fr_fftshift(s, v[0].array, v[1].ints))
ROW(ifftshift, "ax", fr_ifftshift(s, v[0].array, v[1].ints))

/* Random numbers. */
ROW(random_key, "uD", fr_random_key(s, v[0].natural))
ROW(random_split, "ai", fr_random_split(s, v[0].array, v[1].integer))
ROW(random_fold_in, "aa", fr_random_fold_in(s, v[0].array, v[1].array))
ROW(random_bits, "ast", fr_random_bits(s, v[0].array, v[1].ints, v[2].dtype))
ROW(random_uniform, "asaat",
    fr_random_uniform(s, v[0].array, v[1].ints, v[2].array, v[3].array, v[4].dtype))
ROW(random_normal, "asaat",
    fr_random_normal(s, v[0].array, v[1].ints, v[2].array, v[3].array, v[4].dtype))
ROW(random_integers, "asaabt",
    fr_random_integers(s, v[0].array, v[1].ints, v[2].array, v[3].array, v[4].flag, v[5].dtype))
ROW(random_permutation, "ai", fr_random_permutation(s, v[0].array, v[1].integer))
ROW(random_shuffle, "aai", fr_random_shuffle(s, v[0].array, v[1].array, v[2].integer))
ROW(random_categorical, "aais",
    fr_random_categorical(s, v[0].array, v[3].ints, v[1].array, v[2].integer))

/* Neural networks. */
ROW(relu, "a", fr_relu(s, v[0].array))
ROW(silu, "a", fr_silu(s, v[0].array))
ROW(gelu, "ab", fr_gelu(s, v[0].array, v[1].flag))
ROW(layer_norm, "aoof", fr_layer_norm(s, v[0].array, optional(&v[1]), optional(&v[2]), v[3].real))
ROW(rms_norm, "aof", fr_rms_norm(s, v[0].array, optional(&v[1]), v[2].real))
ROW(cross_entropy, "aa", fr_cross_entropy(s, v[0].array, v[1].array))
ROW(rotary_embedding, "aofb",
    fr_rotary_embedding(s, v[0].array, optional(&v[1]), v[2].real, v[3].flag))
ROW(scaled_dot_product_attention, "aaaobbf",
    fr_scaled_dot_product_attention(s, v[0].array, v[1].array, v[2].array, optional(&v[3]),
                                    v[4].flag, v[5].flag ? &v[6].real : NULL))
ROW(conv, "aasssi",
    fr_conv(s, v[0].array, v[1].array, v[2].ints, v[3].ints, v[4].ints, v[5].integer))
ROW(max_pool, "asss", fr_max_pool(s, v[0].array, v[1].ints, v[2].ints, v[3].ints))
ROW(avg_pool, "asss", fr_avg_pool(s, v[0].array, v[1].ints, v[2].ints, v[3].ints))

/* Collectives. The first of a process waits for the other ranks. */
ROW(all_reduce, "~ai", fr_all_reduce(s, v[0].array, (fr_combination)v[1].integer))
ROW(all_gather, "~a", fr_all_gather(s, v[0].array))
ROW(broadcast_from, "~ai", fr_broadcast_from(s, v[0].array, v[1].integer))
ROW(barrier, "~a", fr_barrier(s, v[0].array))

/* Files. */
ROW(save, "~Pa", fr_save(v[1].array, v[0].text))
