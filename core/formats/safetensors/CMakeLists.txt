ckptscope_format()
