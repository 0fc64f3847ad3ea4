<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tensorflow-checkpoint">
    <comment>TensorFlow checkpoint</comment>
    <glob pattern="*.index" weight="30"/>
    <glob pattern="*.data-?????-of-?????"/>
    <glob pattern="saved_model.pb"/>
  </mime-type>
  <mime-type type="application/x-keras">
    <comment>Keras model or weights</comment>
    <glob pattern="*.keras"/>
    <glob pattern="*.weights.h5" weight="60"/>
  </mime-type>
  <mime-type type="application/x-pytorch">
    <comment>PyTorch checkpoint</comment>
    <glob pattern="*.pt"/>
    <glob pattern="*.pth"/>
    <glob pattern="*.ckpt"/>
    <glob pattern="pytorch_model*.bin" weight="60"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>safetensors weights</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
  <mime-type type="application/x-gguf">
    <comment>GGUF model</comment>
    <magic><match type="string" offset="0" value="GGUF"/></magic>
    <glob pattern="*.gguf"/>
  </mime-type>
</mime-info>
