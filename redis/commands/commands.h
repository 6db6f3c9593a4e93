/* The handlers, by the file that they are in. */
#pragma once

#include "commands/request.h"

/* items.c */
handler look_up_one, look_up_many, count_each;

/* bloom.c, bloom_info.c and bloom_merge.c */
handler bf_reserve, bf_add, bf_madd, bf_insert;
handler bf_card, bf_info, bf_debug;
handler bf_merge;

/* cuckoo.c */
handler cf_reserve, cf_add, cf_addnx, cf_insert, cf_insertnx;
handler cf_count, cf_del, cf_compact, cf_info, cf_debug;

/* count_min.c */
handler cms_initbydim, cms_initbyprob, cms_incrby, cms_merge, cms_info;

/* top_k.c */
handler topk_reserve, topk_add, topk_incrby, topk_query, topk_list, topk_info;

/* tdigest.c */
handler need_tdigest, tdigest_create, tdigest_load, tdigest_reset, tdigest_add, tdigest_merge;
handler tdigest_min, tdigest_max, tdigest_info, tdigest_trimmed_mean, tdigest_quantile, tdigest_cdf;
handler tdigest_rank, tdigest_revrank, tdigest_byrank, tdigest_byrevrank;

/* chunks.c */
handler scan_dump, load_chunk;
