ckptscope_format(PkgConfig::Zip)
