ckptscope_format(ckptscope_proto leveldb::leveldb Snappy::snappy)
